// The checker changes nothing that a program can see, and says which kernels it did not look into.
#include <gmock/gmock.h>

#include "stage.hpp"

namespace cleat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The one kernel was launched once, and the report and the summary give the reason why it went unchecked.
void expect_unchecked(const CheckedRun& run, const std::string& name, const std::string& reason) {
    EXPECT_EQ(run.outcome.status, 0) << run.outcome.err;
    ASSERT_EQ(run.report.at("kernels").size(), 1);
    const nlohmann::json& kernel = run.report["kernels"][0];
    EXPECT_EQ(kernel.at("name"), name);
    EXPECT_EQ(kernel.at("launches"), 1);
    EXPECT_EQ(kernel.at("checked"), 0);
    EXPECT_THAT(kernel.value("reason", ""), HasSubstr(reason));
    EXPECT_THAT(run.outcome.err, testing::AllOf(HasSubstr("'" + name + "'"), HasSubstr(reason)));
}

TEST(Programs, GetTheSameLogsBinariesAnswersAndErrors) {
    const Stage stage{case_file("small.cl"),
                      {"build -cl-kernel-arg-info", "buffer a 64", "buffer b 64", "try shifted 16/8",
                       "launch shifted 16/8 a b 0", "try shifted 16/8 a b 0 0",
                       "try shifted 65536/65536 null null", "print b", "describe shifted"}};
    // The driver's log and binary may depend on what its own cache holds.
    ASSERT_EQ(stage.plain().status, 0);
    const CheckedRun checked = stage.checked();
    const Outcome plain = stage.plain();
    expect_all_checked(checked);
    EXPECT_THAT(plain.out, HasSubstr("the launch gave -"));
    EXPECT_EQ(checked.outcome.out, plain.out);
    EXPECT_THAT(kinds_in(checked), testing::Each(testing::StartsWith("failed-call")));
}

TEST(Programs, BadSourceFailsAsItWouldUnchecked) {
    const TemporaryDirectory files;
    const Stage stage{files.write("bad.cl", "kernel void k(global int* a) { a[ = \"\xff; }\n#if\n/*"),
                      {"build"}};
    const CheckedRun checked = stage.checked();
    EXPECT_EQ(checked.outcome.status, 0) << checked.outcome.err;
    EXPECT_EQ(checked.outcome.out, "the build gave -11\n");
    EXPECT_THAT(kinds_in(checked), ElementsAre(testing::StartsWith("failed-call")));
    EXPECT_THAT(checked.report.at("kernels"), IsEmpty());
}

TEST(Programs, WhatCannotBeRewrittenRunsAsItIsAndIsNamed) {
    const TemporaryDirectory files;
    // The twin needs this name for itself.
    const Stage stage{files.write("clash.cl", R"(
        constant int __cleat_state = 7;
        kernel void clash(global int* a) { a[a[1]] = __cleat_state; }
    )"),
                      {"build", "buffer a 8", "launch clash 1 a", "print a"}};
    const CheckedRun checked = stage.checked();
    expect_unchecked(checked, "clash", "twin");
    EXPECT_EQ(checked.outcome.out, "a: 0 7\n");
    EXPECT_THAT(kinds_in(checked), IsEmpty());
}

TEST(Programs, AnAccessThatStaysInItsAllocationIsCarriedOut) {
    const Stage stage{case_file("small.cl"),
                      {"build", "buffer whole 16", "sub-buffer part whole 0 8", "launch spill 1 part 2",
                       "launch spill 1 part 100000000", "print whole"}};
    const CheckedRun checked = stage.checked();
    expect_all_checked(checked);
    EXPECT_THAT(kinds_in(checked), ElementsAre("kernel-out-of-bounds.write"));
    EXPECT_EQ(checked.outcome.out, "whole: 0 1 ffffffff 3\n");
}

TEST(Programs, ABinaryIsCheckedOnceItsSourceHasBeenSeen) {
    const TemporaryDirectory files;
    const std::filesystem::path binary = files / "binary";
    const Stage stage{files.write("one.cl", "kernel void peek(global int* a) { a[0] = a[REACH]; }"),
                      {"build-cached " + binary.string() + " -D REACH=2", "buffer whole 16",
                       "sub-buffer part whole 0 8", "launch peek 1/1 part"}};
    ASSERT_EQ(stage.plain().out, "from source\n");
    expect_unchecked(stage.checked(), "peek", "empty the program's cache");

    std::filesystem::remove(binary);
    for (const char* origin : {"from source\n", "from a binary\n"}) {
        const CheckedRun checked = stage.checked();
        EXPECT_EQ(checked.outcome.out, origin);
        expect_all_checked(checked);
        EXPECT_THAT(kinds_in(checked), ElementsAre("kernel-out-of-bounds.read"));
    }
}

TEST(Programs, AKernelIsCheckedOnEachOfItsDevices) {
    Stage stage{case_file("small.cl"),
                {"build", "buffer a 8", "launch spill 1 a 0", "finish", "queue second 1",
                 "launch spill 1 a 2", "launch spill 1 a 1", "print a"}};
    stage.command.environment.insert({{"PLAYER_DEVICES", "2"}, {"POCL_DEVICES", "pthread pthread"}});
    const CheckedRun checked = stage.checked();
    if (checked.outcome.status == device_lacks_feature) GTEST_SKIP() << "the driver has one device";
    expect_all_checked(checked);
    EXPECT_THAT(kinds_in(checked), ElementsAre("kernel-out-of-bounds.write"));
    EXPECT_EQ(checked.outcome.out, "a: ffffffff ffffffff\n");
}

TEST(Modes, OffRunsKernelsAsTheyAreAndSaysSo) {
    const Stage stage{case_file("small.cl"),
                      {"build", "buffer whole 16", "sub-buffer part whole 0 8", "launch spill 1 part 2"}};
    const CheckedRun checked = stage.checked({"--kernels", "off"});
    expect_unchecked(checked, "spill", "--kernels off");
    EXPECT_THAT(kinds_in(checked), IsEmpty());
}

TEST(Modes, OnlyFullFindsARaceInAMiddleGroup) {
    const Stage stage{case_file("small.cl"), {"build", "buffer a 4", "launch collide 1048576/8 a 60000"}};
    const CheckedRun fast = stage.checked({"--kernels", "fast"});
    const CheckedRun full = stage.checked({"--kernels", "full"});
    expect_all_checked(fast);
    expect_all_checked(full);
    EXPECT_THAT(kinds_in(fast), IsEmpty());
    EXPECT_THAT(kinds_in(full), ElementsAre("kernel-race.group"));
}

TEST(Modes, ARaceIsFoundAfterALongLoopOverAnInput) {
    const Stage stage{case_file("small.cl"),
                      {"build", "buffer in 40000", "buffer a 4", "launch total 4096/8 in a 10000"}};
    const CheckedRun fast = stage.checked();
    expect_all_checked(fast);
    EXPECT_THAT(kinds_in(fast), ElementsAre("kernel-race.group"));
}

TEST(Modes, FullNamesAKernelThatItTracedInPart) {
    const auto with_rounds = [](const std::string& rounds) {
        return Stage{case_file("small.cl"), {"build", "buffer a 32", "launch count 8/8 a " + rounds}}.checked(
            {"--kernels", "full"});
    };
    const CheckedRun whole = with_rounds("60000");
    expect_all_checked(whole);
    EXPECT_FALSE(whole.report.at("kernels").at(0).contains("partly_traced"));
    const CheckedRun cut = with_rounds("70000");
    EXPECT_EQ(cut.report.at("kernels").at(0).value("partly_traced", 0), 1);
    EXPECT_THAT(cut.outcome.err, testing::HasSubstr("in only part of 'count'"));
}

TEST(Modes, FullFindsARaceInALateLaunch) {
    const Stage stage{case_file("small.cl"),
                      {"build", "buffer a 4", "repeat 50 collide 16/8 a -1", "launch collide 16/8 a 1"}};
    const CheckedRun full = stage.checked({"--kernels", "full"});
    expect_all_checked(full);
    EXPECT_THAT(kinds_in(full), ElementsAre("kernel-race.group"));
}

TEST(RacesOfCommands, GoByWhatAKernelReallyWrites) {
    const auto with_second_launch = [](const std::string& arguments) {
        const CheckedRun checked = Stage{
            case_file("small.cl"),
            {"build", "buffer table 4", "buffer a 4", "buffer b 4", "launch gather 1 table a", "queue second",
             "launch gather 1 " +
                 arguments}}.checked();
        expect_all_checked(checked);
        return checked.findings();
    };
    EXPECT_THAT(with_second_launch("table b"), IsEmpty());
    EXPECT_THAT(with_second_launch("b table"), ElementsAre(testing::EndsWith("[race]")));
}

}  // namespace
}  // namespace cleat::test
