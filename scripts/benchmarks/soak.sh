# shellcheck shell=bash disable=SC2154
# The part `soak` of scripts/bench, which sets $bin and $scratch. SOAK_CALLS (default 100000000) sets its length.
# It fails if a finding is lost, or if memory or disk use is still growing in the second half.

# The KiB that the journals of a process take. They are files in memory, which need not be resident.
journal_kib() { awk '/cleat-journal/ { inside = 1 } inside && /^Rss:/ { sum += $2; inside = 0 } END { print sum + 0 }' "/proc/$1/smaps"; }

# soak_growth COLUMN prints how many MiB that column of the marks rose from the fifth to the ninth.
soak_growth() { awk -v column="$1" 'NR == 5 { half = $column } NR == 9 { print ($column - half) / 1024 }' "$scratch/marks"; }

soak() {
    local calls=${SOAK_CALLS:-100000000} disk=$scratch/soak-disk start=$EPOCHREALTIME
    local word count own parents check began column name growth
    echo "cleat check on a soak of $calls calls with faults, short-lived threads and child processes, with the aim"
    mkdir "$disk"
    mkfifo "$scratch/soak"
    TMPDIR=$disk CLEAT_CACHE_DIR=$disk "$bin/cleat" check --error-exitcode 0 --json "$scratch/soak.json" \
        -- "$bin/cleat-check-soak" "$calls" >"$scratch/soak" 2>"$scratch/errors" &
    check=$!
    : >"$scratch/marks"
    : >"$scratch/snapshots"
    while read -r word count own parents; do
        [[ $word == mark ]] || { echo "$count $own $parents" >"$scratch/made" && continue; }
        # After the last mark the program ends.
        (($(wc -l <"$scratch/marks") < 9)) || continue
        echo "$own $parents $(journal_kib "$check") $(du -sk "$disk" | cut -f1)" >>"$scratch/marks"
        began=$EPOCHREALTIME
        "$bin/cleat" snapshot --error-exitcode 0 "$check" >/dev/null || fail "a snapshot failed"
        awk "BEGIN { print 1000 * ($EPOCHREALTIME - $began) }" >>"$scratch/snapshots"
    done <"$scratch/soak"
    wait "$check" || { cat "$scratch/errors" >&2 && fail "the soak failed"; }

    awk "BEGIN { print $EPOCHREALTIME - $start }" | row "wall time" s
    row "a snapshot" ms 1000 <"$scratch/snapshots"
    column=0
    for name in "the program's memory" "cleat's memory" "the journals" "disk"; do
        column=$((column + 1))
        tail -1 "$scratch/marks" | awk -v column=$column '{ print $column / 1024 }' | row "$name" MiB
        growth=$(soak_growth $column)
        row "$name, growth after the first half" MiB 4 <<<"$growth"
        awk "BEGIN { exit $growth > 4 }" || fail "$name kept growing"
    done

    # The counts of each rule's findings, in the order in which the program prints its own.
    awk -F'[":, ]+' '
        /^      "rule":/ { rule = $3 }
        /^      "count":/ { sum[rule] += $3; all += $3 }
        END {
            known = sum["use-after-release"] " " sum["leak"] " " sum["failed-call"]
            print all == sum["use-after-release"] + sum["leak"] + sum["failed-call"] ? known : known " and others"
        }' "$scratch/soak.json" >"$scratch/found"
    cmp -s "$scratch/made" "$scratch/found" ||
        fail "the soak made $(cat "$scratch/made") faults, and cleat found $(cat "$scratch/found")"
    awk '{ print $1 + $2 + $3 }' "$scratch/found" | row "faults made, and all found" ""
    cut -d' ' -f2 "$scratch/found" | row "child processes" ""
}
