# The library's tests, which CTest runs on the host under QEMU's user mode: that is many times faster than an
# emulated machine. It cannot start an arm64 child, so the one case that does is in aarch64.cmake.
cmake_policy(VERSION 3.25)
cmake_path(SET work NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../build/aarch64")
set(sysroot "${work}/sysroot")
set(build "${work}/build")

# PoCL links each kernel with the ld that it finds in COMPILER_PATH.
file(WRITE "${work}/linker/ld" "#!/bin/sh\nexec aarch64-linux-gnu-ld --sysroot='${sysroot}' -L=/usr/lib/gcc/aarch64-linux-gnu/12 \"$@\"\n")
file(CHMOD "${work}/linker/ld" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

# Runs some cases of a GoogleTest program. Further arguments are for its environment.
function(emulated name driver program filter)
    set(libraries "${sysroot}/usr/lib/aarch64-linux-gnu:${sysroot}/lib/aarch64-linux-gnu")
    add_test(${name} qemu-aarch64 -cpu cortex-a72 -L "${sysroot}" -E "LD_LIBRARY_PATH=${libraries}"
        "${build}/bin/${program}" --gtest_filter=${filter})
    set(environment OCL_ICD_VENDORS=/etc/OpenCL/vendors/${driver}.icd RUSTICL_ENABLE=llvmpipe CLEAT_DEVICE=
        "XDG_CACHE_HOME=${work}/cache/host" "COMPILER_PATH=${work}/linker" ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 3600 FAIL_REGULAR_EXPRESSION "PASSED  . 0 tests" ENVIRONMENT "${environment}")
endfunction()

emulated(library.contract rusticl library-tests -Layer*:Programs.ProcessesShareTheCache)
emulated(library.faults rusticl library-tests Layer* "OPENCL_LAYERS=${build}/lib/libcleat-fault-layer.so")
emulated(scheduler.contract rusticl scheduler-tests *)
# These need several contexts, whose kernels Rusticl 22 mixes up.
emulated(arrays.contract pocl array-tests -Layer*)
emulated(arrays.faults pocl array-tests Layer* "OPENCL_LAYERS=${build}/lib/libcleat-traffic-layer.so")
