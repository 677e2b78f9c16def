# The tests that CTest runs on the emulated aarch64 machine. The whole suite would take many hours there, so
# these are a fault and its correct twin for every rule, and all that depends on the processor. Each new kernel
# takes PoCL about a minute there, so tests with kernels of their own run on Rusticl.
cmake_policy(VERSION 3.25)
cmake_path(SET source NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")
set(work "${source}build/aarch64")
set(build "${work}/build")

function(emulated name driver)
    add_test(${name} ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 3600 LABELS ${processor} FAIL_REGULAR_EXPRESSION "PASSED  . 0 tests" ENVIRONMENT
        "OCL_ICD_VENDORS=/etc/OpenCL/vendors/${driver}.icd;RUSTICL_ENABLE=llvmpipe;CLEAT_TEST_SLOWDOWN=20;XDG_CACHE_HOME=${work}/cache/${processor};POCL_MAX_PTHREAD_COUNT=2")
endfunction()

# Runs some cases of a GoogleTest program.
function(emulated_cases name driver program)
    list(JOIN ARGN ":" filter)
    emulated(${name} ${driver} "${program}" --gtest_filter=${filter})
    if(name MATCHES "^rule")
        # Half of a pair would leave the rule untested.
        set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "PASSED  . 0 tests|SKIPPED")
    endif()
endfunction()

foreach(processor oldest newest)
    emulated(platform.stepping.${processor} pocl "${build}/bin/platform-tests")
endforeach()
set(processor newest)

# These use the command as the .deb has it.
set(cleat "${work}/packed/unpacked/usr/bin/cleat")
emulated(package.doctor pocl "${cleat}" doctor)
set_tests_properties(package.doctor PROPERTIES PASS_REGULAR_EXPRESSION
    "system +aarch64.*preload +works.*layer +works.*stacks +works.*watching +works.*no memory protection keys")
emulated(package.demo pocl "${cleat}" check -- "${build}/bin/cleat-demo")
set_tests_properties(package.demo PROPERTIES PASS_REGULAR_EXPRESSION
    "after 100 steps: 50.*missing-flush.*demo.c:[0-9]+.*leak.*99 .*demo.c:[0-9]+.*2 errors in")

set(processor oldest)
emulated_cases(library.processes rusticl "${build}/bin/library-tests" Programs.ProcessesShareTheCache)
emulated(library.exit pocl "${build}/bin/library-process" continuation)
set_tests_properties(library.exit PROPERTIES PASS_REGULAR_EXPRESSION "^saved 7\n$")

# Each line has a scenario's name, the findings that it must get, and its traits.
execute_process(COMMAND "${build}/tests/check/check-scenarios" OUTPUT_VARIABLE scenarios COMMAND_ERROR_IS_FATAL ANY)
set(scenarios "\n${scenarios}")
set(name "([a-z_0-9]+)\\.([a-z_0-9]+)")
set(run DefaultDriver/Scenarios.Run)
set(check_tests "${build}/tests/check/check-tests")

set(processor newest)
emulated_cases(kernel-rules rusticl "${build}/tests/kernels/kernel-tests" Cases/*/each_rule)
file(READ "${source}tests/kernels/cases/faulty/each_rule.cl" marked)
string(REGEX MATCHALL "//! [a-z-]+" covered "${marked}")
list(TRANSFORM covered REPLACE "//! " "")

set(command_tests "${build}/tests/command/command-tests")
emulated_cases(rule.growth pocl "${command_tests}" Snapshot.NamesWhatGrowsAndNothingBounded*)
emulated_cases(rule.repeated-upload pocl "${command_tests}" Workloads.RepeatedUploads* Workloads.UploadsThatAreNeeded*)
list(APPEND covered growth repeated-upload)

file(STRINGS "${source}src/protocol/faults.def" rules REGEX "^CLEAT_FAULT")
list(TRANSFORM rules REPLACE "^[^\"]*\"([a-z-]+).*" "\\1")
list(REMOVE_DUPLICATES rules)
list(REMOVE_ITEM rules ${covered})
set(processor oldest)
foreach(rule IN LISTS rules)
    string(REPLACE - _ family ${rule})
    set(findings "\t[^\t*]*\\[${rule}\\]")
    if(NOT scenarios MATCHES "\n(${family})\\.([a-z_0-9]+)${findings}")
        string(REGEX MATCH "\n${name}${findings}" found "${scenarios}")
    endif()
    set(faulty ${CMAKE_MATCH_1}__${CMAKE_MATCH_2})
    if(NOT scenarios MATCHES "\n${family}\\.")
        string(REGEX REPLACE "__.*" "" family ${faulty})
    endif()
    if(faulty STREQUAL __ OR NOT scenarios MATCHES "\n(${family})\\.([a-z_0-9]+)\t\t")
        message(FATAL_ERROR "The rule ${rule} lacks a faulty scenario or a silent twin")
    endif()
    set(pair ${faulty} ${CMAKE_MATCH_1}__${CMAKE_MATCH_2})
    list(APPEND taken ${pair})
    list(TRANSFORM pair PREPEND ${run}/)
    emulated_cases(rule.${rule} pocl "${check_tests}" ${pair})
endforeach()

# Stacks, the allocator, signals and watching.
set(processor newest)
foreach(family host_race host_out_of_bounds host_use_after_free host_ptr_stale mapped_use)
    list(TRANSFORM taken PREPEND ${run}/ OUTPUT_VARIABLE others)
    list(JOIN others : others)
    emulated_cases(family.${family} pocl "${check_tests}" ${run}/${family}__*-${others})
endforeach()
emulated_cases(family.variables pocl "${check_tests}" Findings.AnOverrunNames* Findings.Jemallocs* Findings.WithoutKeys*
    Findings.OtherThreadsFrames*)

# A repair of each kind, and correct programs that a repair could harm.
set(processor oldest)
set(mended situation__* leak__kept_handles_still_answer release__of_a_kernels_argument race__read_on_another_queue
    source__refilled source__freed destination__* exit__by_returning exit__on_another_thread exit__with_memory_mapped
    correct__read_behind_own_gate correct__deletion_awaited correct__source_filled_by_a_gated_read)
list(TRANSFORM mended PREPEND DefaultDriver/Mended.Run/)
emulated_cases(mend pocl "${check_tests}" ${mended})
