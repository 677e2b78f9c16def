#!/usr/bin/env bash
# library-alone.sh CHECKOUT: a project gets the library through FetchContent, and nothing else with it.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
checkout=$1

absent=()
for package in Boost CLI11 fmt GTest nlohmann_json PkgConfig tsl-robin-map; do
    absent+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON")
done
cp -r "$here/consumer" .
cmake -S consumer -B build -DGIT_URL="file://$checkout" -DGIT_COMMIT="$(git -C "$checkout" rev-parse HEAD)" \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_ARCHIVE_OUTPUT_DIRECTORY="$work/archives" --no-warn-unused-cli "${absent[@]}"
cmake --build build
expect 0 "2 4 6" build/consumer

[[ -f archives/libcleat.a ]] || fail "the library is not in the project's output directory"
expect 0 "" grep -x 'CMAKE_BUILD_TYPE:STRING=' build/CMakeCache.txt
expect 1 "" grep -E '^ *FLAGS =.* -[WO]' build/build.ninja
expect_no_files build -name compile_commands.json -o -name CPackConfig.cmake
expect 0 "Total Tests: 0" ctest --test-dir build/_deps/cleat-build --show-only
mkdir installed
cmake --install build --prefix installed
expect_no_files installed -mindepth 1
