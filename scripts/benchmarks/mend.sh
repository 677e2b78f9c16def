#!/usr/bin/env bash
# Sourced by scripts/bench, which sets the variables and has the helpers.
# shellcheck disable=SC2154,SC2034

mended() { "$bin/cleat" mend -- "$@"; }

peak_mib() { cost "$@" | cut -d' ' -f2; }

# deshake FRAMES [WRAPPER...] prints the peak MiB.
deshake() {
    peak_mib "${@:2}" ffmpeg -nostdin -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl \
        -f lavfi -i testsrc2=size=64x48:rate=25 -vf format=yuv420p,hwupload,deshake_opencl,hwdownload,format=yuv420p \
        -frames:v "$1" -f null -
}

# deshake_growth NAME AIM [WRAPPER...]
deshake_growth() {
    command -v ffmpeg >/dev/null || return 0
    # The first run fills the driver's cache of kernels.
    deshake 10 "${@:3}" >/dev/null
    echo "$(deshake 500 "${@:3}") $(deshake 4500 "${@:3}")" | added | row "$1" MiB "$2"
}

mend() {
    local variant=mended
    echo "cleat mend: over a plain run, or added, with the aim"
    ratios loop_seconds "$load" stream 50000 | row "launch loop, wall time" x
    ratios loop_seconds "$load" uploads 50000 | row "small uploads, wall time" x
    ratios loop_seconds "$load" downloads 10000 | row "host work beside pending downloads, wall time" x
    ratios benchmark_time "$bin/cleat-bench" --benchmark_filter=frames/pinned --benchmark_min_time=0.2 |
        row "frames/pinned, wall time" x
    echo "$(peak_mib "$load" stream 5000) $(peak_mib "$bin/cleat" mend -- "$load" leaks 10000000)" | added |
        row "ten million leaked events, peak memory" MiB 64
    deshake_growth "deshake_opencl from frame 500 to 4,500, plain" ""
    deshake_growth "the same, mended" 0 "$bin/cleat" mend --
}
