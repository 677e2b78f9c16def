#!/usr/bin/env bash
# aarch64-sysroot.sh FOLDER: unpacks Debian's arm64 packages into FOLDER/sysroot, to build against and to boot.
# It needs no root, and changes nothing in this system's own packages.
set -euo pipefail
list=$(dirname "$(readlink -f "$0")")/../packages/aarch64-sysroot.txt
work=$1
sysroot=$work/sysroot
apt=$work/apt
database=$sysroot/var/lib/dpkg

download() {
    mkdir -p "$apt"/{lists,archives}/partial
    touch "$apt/status"
    local own=(-qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oDir::State::lists="$apt/lists"
        -oDir::State::status="$apt/status" -oDir::Cache="$apt" -oDir::Cache::archives="$apt/archives"
        -oDebug::NoLocking=1 -oAPT::Sandbox::User="$(id -un)")
    apt-get "${own[@]}" update
    # Only the backports have a kernel with pages of 16 KiB. They come from the system's own mirror.
    # shellcheck disable=SC2016
    apt-get "${own[@]}" indextargets --format 'deb $(REPO_URI) bookworm-backports main' 'Origin: Debian' \
        'Codename: bookworm' | sed -n 1p >"$apt/sources.list"
    cat /etc/apt/sources.list >>"$apt/sources.list" 2>/dev/null || true
    own+=(-oDir::Etc::sourcelist="$apt/sources.list")
    apt-get "${own[@]}" update
    xargs -a "$list" apt-get "${own[@]}" install --yes --download-only --no-install-recommends
}

# dpkg-shlibdeps asks dpkg's database which package has a library, for the .deb's dependencies.
unpack() {
    local package files control=$apt/control
    package=$(dpkg-deb --field "$1" Package)
    files=$(dpkg-deb --vextract "$1" "$sysroot")
    rm -rf "$control"
    dpkg-deb --control "$1" "$control"
    [[ -e $control/shlibs ]] || return 0
    sed -n "s|^\.\(.*\.so.*\)|$sysroot\1|p" <<<"$files" >"$database/info/$package.list"
    for part in shlibs symbols; do
        [[ ! -e $control/$part ]] || cp "$control/$part" "$database/info/$package.$part"
    done
    { dpkg-deb --field "$1" Package Version Architecture Maintainer Description &&
        printf 'Status: install ok installed\n\n'; } >>"$database/status"
}

# make_initrd KERNEL: just enough to mount the sysroot and the checkout from the host.
make_initrd() {
    local tree=$work/initrd module
    rm -rf "$tree"
    mkdir -p "$tree"/{bin,modules,root}
    cp "$sysroot/bin/busybox" "$tree/bin"
    for module in virtio_mmio netfs fscache 9pnet 9pnet_virtio 9p; do
        find "$sysroot" -path "*/lib/modules/*-$1/*" -name "$module.ko*" -exec xz -dcf {} + >"$tree/modules/$module.ko"
    done
    find "$tree/modules" -type f -empty -delete
    cp "$(dirname "$list")/../targets/aarch64-init" "$tree/init"
    (cd "$tree" && find . | cpio --quiet --create --format=newc) >"$work/initrd-$1.cpio"
}

if ! cmp -s "$list" "$sysroot/packages.txt"; then
    echo "cleat: fetching and unpacking the arm64 packages" >&2
    download
    rm -rf "$sysroot"
    mkdir -p "$database/info" "$sysroot"/{dev,proc,sys,tmp}
    for package in "$apt"/archives/*.deb; do unpack "$package"; done
    # An absolute link would lead out of the sysroot.
    find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
        ln -sfn "$(realpath -ms --relative-to="$(dirname "$link")" "$sysroot$(readlink "$link")")" "$link"
    done
    cp "$list" "$sysroot/packages.txt"
    rm -r "$apt"
fi
make_initrd arm64
make_initrd arm64-16k
