// A correct program cannot tell that the checker exports OpenCL's names and the allocator's.
#include <gmock/gmock.h>

#include "checked_run.hpp"

namespace cleat::test {
namespace {

using testing::HasSubstr;

CheckedRun expect_same_as_plain(const Command& command) {
    CheckedRun checked = run_checked(command);
    EXPECT_EQ(checked.outcome.status, 0) << checked.outcome.err;
    EXPECT_EQ(checked.outcome.out, run(command).out);
    return checked;
}

TEST(Bystanders, AWeakReferenceWithoutALoaderIsNull) {
    EXPECT_EQ(expect_same_as_plain({{CLEAT_WEAK}}).outcome.out, "without OpenCL\n");
}

TEST(Bystanders, AVariableMayHaveAFunctionsName) {
    EXPECT_EQ(expect_same_as_plain(on_default_driver({CLEAT_NAMESAKE_USER})).report["calls"], 1);
    EXPECT_EQ(
        expect_same_as_plain(on_default_driver({CLEAT_OPENER, "plugin", CLEAT_NAMESAKE})).report["calls"], 1);
}

TEST(Bystanders, AnotherLayerReachesItsOwnEntries) {
    Command command = on_default_driver({CLEAT_NAMESAKE_USER});
    command.environment["OPENCL_LAYERS"] = CLEAT_OTHER_LAYER;
    EXPECT_THAT(expect_same_as_plain(command).outcome.out, HasSubstr("the other layer is in"));
}

TEST(Bystanders, AnAllocatorMayUnmapUnderItsLockAndIsStillChecked) {
    expect_same_as_plain(on_default_driver({CLEAT_LOCKED_ALLOCATOR}));
    EXPECT_THAT(run_checked(on_default_driver({CLEAT_LOCKED_ALLOCATOR, "faulty"})).findings(),
                testing::ElementsAre("error[host-use-after-free]"));
}

TEST(Bystanders, ASanitizersStackHasTheCallerOfRealloc) {
    const Outcome outcome = run_checked({{CLEAT_REALLOC_LEAK}}).outcome;
    EXPECT_THAT(outcome.err, testing::ContainsRegex("#1 [^ ]+ in grow_and_lose"));
}

TEST(Bystanders, WithoutMemoryTheCheckerStopsAndTheProgramGoesOn) {
    const Outcome outcome = run_checked(on_default_driver({CLEAT_SHORT_OF_MEMORY})).outcome;
    EXPECT_EQ(outcome.out, "done\n");
    EXPECT_EQ(outcome.status, 125);
    EXPECT_THAT(outcome.err, HasSubstr("ran out of memory"));
}

}  // namespace
}  // namespace cleat::test
