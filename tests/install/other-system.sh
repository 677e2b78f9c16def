#!/usr/bin/env bash
# other-system.sh CHECKOUT: where the checker cannot run, the library is configured alone.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
configure=(cmake -S "$1" -B build -DCLEAT_TESTS=OFF -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=riscv64)

expect 0 "needs x86-64 or aarch64 Linux with glibc 2.35 or later, so it is left out" "${configure[@]}"
expect 0 "" grep -m1 '^build cleat:' build/build.ninja
expect 1 "" grep -m1 '^build cleat-check:' build/build.ninja
expect 1 "Set CLEAT_CHECKER=OFF" "${configure[@]}" -DCLEAT_CHECKER=ON
