#!/usr/bin/env bash
# use-prefix.sh PREFIX: uses every part of an installed tree.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
prefix=$1

expect_no_files "$prefix" -name 'libOpenCL*'
expect 0 "$prefix/bin/cleat" "$prefix/bin/cleat" doctor
[[ -s $prefix/share/man/man1/cleat.1 ]] || fail "there is no man page"

cp -r "$here/checked" "$here/consumer" .
cmake -S checked -B checked/build -DCMAKE_PREFIX_PATH="$prefix"
cmake --build checked/build
expect 66 "error[leak]" "$prefix/bin/cleat" check -- checked/build/leaky leak
expect_checked_tests checked/build
# With no launcher, it is the checker that has to find the command.
expect 0 "error[leak]" env OPENCL_LAYERS="$prefix/lib/cleat/libcleat-check.so" checked/build/leaky leak

cmake -S consumer -B consumer/build -DCMAKE_PREFIX_PATH="$prefix"
cmake --build consumer/build
expect 0 "2 4 6" "$prefix/bin/cleat" check --require-calls --fail-on warning -- consumer/build/consumer

PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name cleat.pc)")
export PKG_CONFIG_PATH
# xargs reads pkg-config's escaped spaces as a shell would.
pkg-config --cflags --libs cleat | xargs "$CXX" -std=c++20 -o by-pkg-config consumer/main.cpp
expect 0 "2 4 6" env LD_LIBRARY_PATH="$(pkg-config --variable=libdir cleat | xargs)" ./by-pkg-config
