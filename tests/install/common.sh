#!/usr/bin/env bash
# Sourced by each test. It leaves the test in an empty directory that is removed at the end.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
readonly here
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect STATUS TEXT COMMAND...: the command ends with that status, and prints that text, however it is wrapped.
expect() {
    local wanted=$1 text=$2 status=0 output
    shift 2
    output=$("$@" 2>&1) || status=$?
    printf '$ %s\n%s\n' "$*" "$output"
    ((status == wanted)) || fail "the status is $status, not $wanted"
    [[ $(tr -s '[:space:]' ' ' <<<"$output") == *"$text"* ]] || fail "the output lacks: $text"
}

# expect_no_files DIRECTORY FIND-TEST...
expect_no_files() {
    local found
    found=$(find "$@")
    [[ -z $found ]] || fail "there should be no $found"
}

# Runs the tests of the project in checked/, which has been built in the given directory.
expect_checked_tests() {
    local run=(ctest --test-dir "$1" --timeout 120 --no-tests=error --output-on-failure --tests-regex)
    expect 0 "0 tests failed out of 4" "${run[@]}" '^passes'
    expect 8 "leaky.c:$(grep -n clCreateBuffer "$here/checked/leaky.c" | cut -d: -f1) in main" "${run[@]}" '^leaks$'
    expect 8 "no OpenCL call" "${run[@]}" '^no-calls$'
}
