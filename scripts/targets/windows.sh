#!/usr/bin/env bash
# The part of scripts/cross for Windows: MinGW-w64, and Wine, whose OpenCL.dll calls this system's drivers.
# shellcheck disable=SC2154
root=$work/root
mingw=x86_64-w64-mingw32

link_opencl_headers() {
    mkdir -p "$root"/{include,lib/pkgconfig,share/cmake}
    ln -sfn /usr/include/CL "$root/include/CL"
}

compile_only() {
    scripts/setup run windows-compiler
    link_opencl_headers
    check_sources -DCMAKE_FIND_ROOT_PATH="$root" -DOpenCL_LIBRARY=OpenCL
}

# Debian has no libraries for MinGW, so these are made from its sources and from Wine's DLL.
make_root() {
    [[ -e $root/complete ]] && return
    link_opencl_headers
    # It exports only OpenCL 1.2, so a newer call would not link.
    { echo EXPORTS && $mingw-objdump -p /usr/lib/*/wine/x86_64-windows/opencl.dll | grep -oE '\bcl[A-Z]\w+$'; } >"$work/opencl.def"
    $mingw-dlltool --input-def "$work/opencl.def" --dllname OpenCL.dll --output-lib "$root/lib/libOpenCL.a"

    ln -sf /usr/include/{CLI,boost,stb} "$root/include"
    cp -r /usr/share/cmake/CLI11 "$root/share/cmake"
    printf '#include <stb_image%s.h>\n' "" _write | $mingw-gcc-posix -O1 -c -x c - -o "$work/stb.o" \
        -I"$root/include/stb" -DSTB_IMAGE_IMPLEMENTATION -DSTB_IMAGE_WRITE_IMPLEMENTATION
    $mingw-ar rcs "$root/lib/libstb.a" "$work/stb.o"
    # shellcheck disable=SC2016
    printf '%s\n' 'Name: stb' 'Description: stb' 'Version: 0' 'Libs: -L${pcfiledir}/.. -lstb' \
        'Cflags: -I${pcfiledir}/../../include/stb' >"$root/lib/pkgconfig/stb.pc"

    configure /usr/src/googletest "$work/googletest" -DBUILD_GMOCK=OFF -DCMAKE_INSTALL_PREFIX="$root"
    cmake --build "$work/googletest" --parallel "$jobs" --target install >/dev/null
    touch "$root/complete"
}

start_wine() {
    export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
    export LC_ALL=C.UTF-8
    WINEPATH="$(dirname "$($mingw-g++-posix -print-file-name=libstdc++-6.dll)");/usr/$mingw/lib"
    export WINEPATH
    mkdir -p "$WINEPREFIX" "$work/drives"
    # A server that a test started would hold that test's output open.
    /usr/lib/wine/wineserver64 --persistent=300 </dev/null >/dev/null 2>&1
    trap '/usr/lib/wine/wineserver64 --kill' EXIT
    /usr/lib/wine/wine64 wineboot </dev/null >"$work/wineboot.log" 2>&1
    # The drivers are Linux's, and take "C:/kernels" for a relative path. From this folder that is right.
    ln -sfn "$WINEPREFIX/drive_c" "$work/drives/C:"
    ln -sfn / "$work/drives/Z:"
    wine=(env --chdir="$work/drives" /usr/lib/wine/wine64)
}

# use_package KIND: installs the build, and makes and runs a program that finds it with find_package.
use_package() {
    local prefix=$work/installed-$1 consumer=$work/consumer-$1
    rm -rf "$prefix"
    cmake --install "$work/build" --prefix "$prefix" >/dev/null
    configure tests/install/consumer "$consumer" -DCMAKE_FIND_ROOT_PATH="$root;$prefix"
    cmake --build "$consumer"
    [[ $(WINEPATH="$WINEPATH;$prefix/bin" timeout 120 "${wine[@]}" "$consumer/consumer.exe") == "2 4 6 " ]] ||
        fail "a program that uses the installed $1 library does not work"
}

# Pairs of a pattern for tests that cannot run here, and the reason.
left_out=(
    '^(library|arrays)\.(faults|pinned|many-cores\.layer)\.' "it needs a layer of the tests', and Wine's loader has no layers"
)

# build_and_test_as KIND EXCLUDED OPTION...
build_and_test_as() {
    local kind=$1 excluded=$2 index
    configure . "$work/build" -DCMAKE_FIND_ROOT_PATH="$root" -DCLEAT_WERROR=ON -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_CXX_FLAGS_RELEASE=-O1 \
        -DCMAKE_CROSSCOMPILING_EMULATOR="$(IFS=';' && echo "${wine[*]}")" "${@:3}"
    cmake --build "$work/build" --parallel "$jobs"
    for ((index = 0; index < ${#left_out[@]}; index += 2)); do
        excluded+="|${left_out[index]}"
        ctest --test-dir "$work/build" -N -R "${left_out[index]}" |
            awk -v why="${left_out[index + 1]}" '/Test +#/ { print "skipped " $NF ": " why }'
    done
    ctest --test-dir "$work/build" --parallel "$jobs" --timeout 240 --verbose -R "${chosen:-.}" -E "$excluded" |
        tee "$work/$kind.log" | show_progress || true
    tell_outcome "$work/$kind.log"
    use_package "$kind"
    # Its test in CTest starts no emulator.
    OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd timeout 240 "${wine[@]}" "$work/build/bin/example-stencil.exe"
}

build_and_test() {
    scripts/setup windows-compiler windows
    make_root
    start_wine
    configure . "$work/refused" -DCMAKE_FIND_ROOT_PATH="$root" -DCLEAT_CHECKER=ON >"$work/refused.log" 2>&1 || true
    grep -q 'not ported to Windows' "$work/refused.log" || fail "asking for the checker does not say that it is not ported"
    # One build tree serves both, since only the linking differs.
    build_and_test_as static '^$' -DBUILD_SHARED_LIBS=OFF
    echo "skipped library.compile and arrays.compile for the DLL: they link nothing, and have run"
    build_and_test_as dll '\.compile' -DBUILD_SHARED_LIBS=ON
    echo "skipped example.stereo and example.stereo.files: they need a POSIX shell; example.stereo.unicode stands in"
    echo "skipped example.clblast and bench.results: Debian has no such libraries for MinGW"
    echo "windows: passed"
}
