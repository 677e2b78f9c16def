#!/usr/bin/env bash
# man-page.sh CLEAT PAGE: the man page is well formed, and has just the flags that --help lists.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
cleat=$1 page=$2

flags() { grep -oE -- '--[a-z][a-z-]+' | sort -u; }

groff -man -Tascii -ww -P-cbou -rLL=200n "$page" >page.txt 2>warnings.txt
[[ ! -s warnings.txt ]] || fail "$(cat warnings.txt)"

{
    "$cleat" --help
    for command in check mend report snapshot explain doctor; do "$cleat" "$command" --help; done
} | flags >help.flags
# The examples have other programs' flags.
sed '/^EXAMPLES/,$d' page.txt | flags >page.flags
diff help.flags page.flags || fail "--help (<) and the man page (>) have different flags"
