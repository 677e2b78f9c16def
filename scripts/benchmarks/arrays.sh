# shellcheck shell=bash disable=SC2154
# A part of scripts/bench. It uses the first two devices, with a GPU first.
arrays() {
    local program=$bin/cleat-array-bench aim name
    [[ -n ${CLEAT_BIN:-} ]] || cmake --build "$root/build" --target cleat-array-bench >&2
    echo "Arrays: time over the other variant's, with the aim"
    RUSTICL_ENABLE=${RUSTICL_ENABLE:-llvmpipe} STARPU_HOME=$scratch \
        quietly "$program" "$repeats" launch stencil short-stencil product budget copy >"$scratch/arrays"
    grep '^device: ' "$scratch/errors"
    while read -r aim name; do
        awk -F'\t' -v name="$name" '$1 == name { print $2 }' "$scratch/arrays" | row "$name" x "$aim"
    done <<'ROWS'
1.10 launch, first device over a buffer
1.10 launch, second device over a buffer
1.10 stencil over the C API
1.10 stencil, short steps over the C API
1 stencil, short steps over StarPU
1 product over StarPU
1.25 product under a budget over the C API
1.25 copy, first to second over the C API's best
1.25 copy, second to first over the C API's best
ROWS
}
