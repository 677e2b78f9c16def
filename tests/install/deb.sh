#!/usr/bin/env bash
# deb.sh CHECKOUT BUILD: packs the build as a .deb, unpacks it elsewhere and uses it.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
checkout=$1 build=$2

cpack --config "$build/CPackConfig.cmake" -B packed
deb=$(echo packed/cleat_*.deb)
for package in libc6 libstdc++6 libdw1 ocl-icd-opencl-dev; do
    expect 0 "$package " dpkg-deb --field "$deb" Depends
done
expect 0 "pocl-opencl-icd | opencl-icd" dpkg-deb --field "$deb" Recommends
[[ $(dpkg-deb --field "$deb" Depends) != *opencl-icd* ]] || fail "the package depends on a driver"

dpkg-deb --extract "$deb" unpacked
expect_no_files unpacked -mindepth 1 -maxdepth 1 ! -name usr
prefix="$work/a prefix"
mv unpacked/usr "$prefix"
rm -r packed

# No file leads back to where it was built. Only debug information may name that place.
cp -r "$prefix" stripped
find stripped -name '*.a' -exec strip --strip-debug {} +
path_start='(?<![a-z0-9_./}-])'
expect 1 "" grep -rlP "$path_start\Q$build/" stripped
expect 1 "" grep -rlIP "$path_start\Q$checkout/" stripped

cp -r "$here" tests
if unshare --map-root-user --mount mount -t tmpfs hidden "$build"; then
    # shellcheck disable=SC2016
    unshare --map-root-user --mount sh -ec \
        'mount -t tmpfs hidden "$1"; mount -t tmpfs hidden "$2"; shift 2; exec "$@"' sh "$build" "$checkout" \
        unshare --map-user="$(id -u)" --map-group="$(id -g)" tests/use-prefix.sh "$prefix"
else
    echo "Mount namespaces are not allowed here, as in most containers, so the build stays visible."
    tests/use-prefix.sh "$prefix"
fi
