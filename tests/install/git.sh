#!/usr/bin/env bash
# git.sh CHECKOUT: builds all of cleat from a git URL, inside a C project that uses it at once. Then it
# installs that build, deletes it with its sources, moves the installed tree and uses it.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
checkout=$1

cp -r "$here/checked" .
# No optimization, and settings that would part the command from its checker if they applied to them.
cmake -S checked -B build -DGIT_URL="file://$checkout" -DGIT_COMMIT="$(git -C "$checkout" rev-parse HEAD)" \
    -DCLEAT_CHECKER=ON -DCLEAT_INSTALL=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_BUILD_TYPE=Plain \
    -DCMAKE_PLAIN_POSTFIX=-plain -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_PLAIN="$work/build/programs" \
    -DCMAKE_LIBRARY_OUTPUT_DIRECTORY_PLAIN="$work/build/libraries" -DCMAKE_INSTALL_LIBDIR=lib/x86_64-linux-gnu
cmake --build build --parallel "$(nproc)"
expect_checked_tests build

cmake --install build --prefix installed
rm -rf build
mv installed "moved prefix"
"$here/use-prefix.sh" "$work/moved prefix"
