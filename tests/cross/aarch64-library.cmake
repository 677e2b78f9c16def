# The library's contract, which CTest runs on the host under QEMU's user mode: that is many times faster than an
# emulated machine. It cannot start an arm64 child, so the one case that does is in aarch64.cmake.
cmake_policy(VERSION 3.25)
cmake_path(SET work NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../build/aarch64")
set(sysroot "${work}/sysroot")

add_test(library.contract qemu-aarch64 -cpu cortex-a72 -L "${sysroot}"
    -E "LD_LIBRARY_PATH=${sysroot}/usr/lib/aarch64-linux-gnu:${sysroot}/lib/aarch64-linux-gnu"
    "${work}/build/bin/library-tests" --gtest_filter=-Layer*:Refused*:Programs.ProcessesShareTheCache)
set_tests_properties(library.contract PROPERTIES TIMEOUT 3600 FAIL_REGULAR_EXPRESSION "Running 0 tests" ENVIRONMENT
    "OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd;RUSTICL_ENABLE=llvmpipe;CLEAT_DEVICE=;XDG_CACHE_HOME=${work}/cache/host")
