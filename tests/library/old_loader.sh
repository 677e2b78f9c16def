#!/usr/bin/env bash
# old_loader.sh LIBRARY CL_H: the library needs no function that a loader of OpenCL 1.2 lacks.
set -euo pipefail

needed=$(nm --undefined-only --without-symbol-versions "$1" | awk '$1 == "U" && $2 ~ /^cl[A-Z]/ { print $2 }' | sort -u)
newer=$(tr -d '\n' <"$2" | grep -oP 'cl[A-Z]\w+(?=\([^;]*CL_API_SUFFIX__VERSION_[23])' | sort -u)
grep -qx clCreateBuffer <<<"$needed"
grep -qx clCreateProgramWithIL <<<"$newer"
! grep -Fx "$newer" <<<"$needed"
