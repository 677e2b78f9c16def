#!/usr/bin/env bash
# The part of scripts/cross for aarch64. The checker's tests run on emulated machines with Debian's own kernel,
# since QEMU's user mode cannot start an arm64 child, and has another kernel's signals.
# shellcheck disable=SC2154
sysroot=$work/sysroot
build=$work/build

# All the headers that the product includes are the same on both processors, so this system's serve.
compile_only() {
    scripts/setup run aarch64-compiler
    local own
    own=/usr/lib/$(g++ -print-multiarch)
    PKG_CONFIG_PATH=$own/pkgconfig check_sources -DCMAKE_PREFIX_PATH="$own/cmake" -DCMAKE_LIBRARY_PATH="$own"
}

# run_tests NAME PROCESSOR KERNEL: boots a machine, which runs the tests with that label. It has one core, since
# emulated cores wait for each other whenever the host is busy.
run_tests() {
    local folder=$work/tests/$1
    mkdir -p "$folder"
    echo "include([[$PWD/tests/cross/aarch64.cmake]])" >"$folder/CTestTestfile.cmake"
    printf 'cd %q && ctest --verbose -L %q -R %q\n' "$folder" "$1" "${chosen:-.}" >"$folder/job"
    timeout --foreground 3h qemu-system-aarch64 -machine virt -cpu "$2" -m 3G \
        -nic none -display none -monitor none -serial stdio -no-reboot \
        -kernel "$sysroot"/boot/vmlinuz-*-"$3" -initrd "$work/initrd-$3.cpio" \
        -append "quiet panic=-1 mitigations=off job=$1" \
        -fsdev "local,id=sysroot,path=${sysroot//,/,,},security_model=none,readonly=on" \
        -device virtio-9p-device,fsdev=sysroot,mount_tag=sysroot \
        -fsdev "local,id=checkout,path=${PWD//,/,,},security_model=none,multidevs=remap" \
        -device virtio-9p-device,fsdev=checkout,mount_tag=checkout </dev/null | tee "$work/$1.log" | show_progress
}

run_library_tests() {
    mkdir -p "$work/tests/host"
    echo "include([[$PWD/tests/cross/aarch64-library.cmake]])" >"$work/tests/host/CTestTestfile.cmake"
    ctest --test-dir "$work/tests/host" --verbose -R "${chosen:-.}" 2>&1 | tee "$work/host.log" | show_progress
}

pack() {
    rm -rf "$work/packed"
    cpack --config "$build/CPackConfig.cmake" -B "$work/packed"
    dpkg-deb --extract "$work"/packed/cleat_*_arm64.deb "$work/packed/unpacked"
}

build_and_test() {
    scripts/setup aarch64-compiler aarch64
    scripts/targets/aarch64-sysroot.sh "$work"
    # As newer distributions build everything.
    local signed=-mbranch-protection=standard
    configure . "$build" -DCMAKE_SYSROOT="$sysroot" -DCLEAT_WERROR=ON -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG" \
        -DCMAKE_C_FLAGS=$signed -DCMAKE_CXX_FLAGS=$signed
    cmake --build "$build" --parallel "$jobs" --target cleat-cli cleat-demo library-tests library-process \
        array-tests scheduler-tests check-tests command-tests kernel-tests platform-tests
    pack

    echo "$PWD" >"$sysroot/checkout.txt"
    mkdir -p "$sysroot$PWD" "$work"/cache/{oldest,newest,host}
    # The first is as in many boards with a Mali. The second signs return addresses, has atomics and SVE,
    # and has pages of 16 KiB.
    run_tests oldest cortex-a72 arm64 &
    run_tests newest max,pauth-impdef=on,sve256=on,sme=off arm64-16k &
    run_library_tests &
    wait
    tell_outcome "$work"/{oldest,newest,host}.log
    echo "aarch64: passed"
}
