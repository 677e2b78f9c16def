# Reads the output of `ctest --verbose`, a file for each run, in which each line of a test starts with the test's number.
{ sub(/\r$/, "") }

/^ *Start +[0-9]+: / { name[$2] = $3 }

# GoogleTest prints a place, the reason, and then the name.
awaits_reason[$1] {
    awaits_reason[$1] = 0
    if ($0 !~ /\[  SKIPPED \]/) reason[$1] = substr($0, length($1) + 2)
}
/^[0-9]+: .*: Skipped$/ { awaits_reason[$1] = 1; reason[$1] = "" }
/^[0-9]+: \[  SKIPPED \] .* ms\)$/ {
    printf "skipped %s in %s: %s\n", $5, name[$1], reason[$1] != "" ? reason[$1] : "NO REASON GIVEN"
    if (reason[$1] == "") ++unexplained
    ++skipped
}
/^[0-9]+: \[       OK \]/ { ++cases }
/^[0-9]+: \[  FAILED  \] .* ms\)$/ { printf "failed %s in %s\n", $5, name[$1] }

/^ *[0-9]+\/[0-9]+ Test +#[0-9]+: .* Passed +[0-9.]+ sec$/ { ++passed }
/^[0-9]+% tests passed, / { ++finished; failed += $4 }
# A pattern may choose nothing on one of the machines.
/^No tests were found/ && chosen != "" { ++finished }

END {
    printf "%d tests passed, with %d cases of GoogleTest; %d tests failed; %d cases skipped\n", passed, cases, failed, skipped
    if (!passed) print "no test passed"
    runs = ARGC - 1
    if (finished != runs) print "a run did not finish"
    exit !(finished == runs && passed && !failed && !unexplained)
}
