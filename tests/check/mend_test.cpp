// Runs the scenarios of mend/ under `cleat mend`, on real drivers.
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "checked_run.hpp"

namespace cleat::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// On a busy machine, a kernel's first launch can outlast the usual patience.
constexpr const char* ample_patience = "45";

CheckedRun mended(const std::string& scenario, std::vector<std::string> options = {}) {
    options.insert(options.end(), {"--patience", ample_patience});
    return run_under("mend", on_default_driver({CLEAT_MEND_SCENARIOS, scenario}), options);
}

class Mended : public testing::TestWithParam<ScenarioRun> {};

TEST_P(Mended, Run) {
    const ScenarioRun& scenario = GetParam();
    std::vector<std::string> options{"--patience", ample_patience};
    if (scenario.has("impatient")) options = {"--patience", "1"};
    // A wait that should not be there then lasts until the test's timeout.
    if (scenario.has("patient") && !scenario.has("impatient")) options = {"--patience", "1000"};
    if (scenario.has("kernels")) options.emplace_back("--skip-out-of-bounds");
    const auto on_driver = scenario.on_strict_driver ? on_rusticl : on_default_driver;
    const CheckedRun run = run_under("mend", on_driver({CLEAT_MEND_SCENARIOS, scenario.name}), options);
    if (run.outcome.status == scenario_skipped) GTEST_SKIP() << "the device lacks a feature";
    SCOPED_TRACE(run.outcome.out + run.outcome.err);
    EXPECT_EQ(run.outcome.status, 0);
    if (scenario.has("saves")) {
        EXPECT_EQ(run.outcome.out, "saved");
    }

    // A word with "*" stands for one or more, at any line.
    std::vector<std::string> expected;
    std::istringstream words{scenario.expected};
    for (std::string word; words >> word;) expected.push_back(word);
    std::vector<std::string> found;
    for (const auto& [list, verb] : {std::pair{"repairs", "repaired"}, {"findings", "left"}}) {
        for (const auto& finding : run.report.at(list)) {
            const std::string word = std::string{verb} + "[" + finding.at("rule").get<std::string>() + "]";
            if (std::ranges::count(expected, "*" + word) == 0) {
                found.push_back(word);
                EXPECT_TRUE(leads_with_marked_line(finding)) << word;
            } else if (std::ranges::count(found, "*" + word) == 0) {
                found.push_back("*" + word);
            }
        }
    }
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(expected));
}

INSTANTIATE_TEST_SUITE_P(DefaultDriver, Mended, testing::ValuesIn(list_scenarios(CLEAT_MEND_SCENARIOS, "")),
                         scenario_name);
INSTANTIATE_TEST_SUITE_P(Rusticl, Mended, testing::ValuesIn(list_scenarios(CLEAT_MEND_SCENARIOS, "strict")),
                         scenario_name);

TEST(Mend, ListsWhatItRepairedWhereAndHowOften) {
    const CheckedRun run = mended("situation.event_released_after_passing_it_to_another_queue");
    EXPECT_THAT(run.outcome.err, testing::ContainsRegex("--> .*world.cpp:[0-9]+ in upload \\(enqueued\\)"));
    EXPECT_THAT(run.outcome.err, HasSubstr("flushed the queue (5 times)"));
    EXPECT_THAT(run.outcome.err, HasSubstr("to be safe, copied 5 sources"));
    EXPECT_THAT(run.outcome.err, HasSubstr("repaired 1 fault; no findings"));
    EXPECT_EQ(run.report["repairs"][0]["count"], 5);
    EXPECT_EQ(run.report["repairs"][0]["repair"], "flushed the queue");
}

TEST(Mend, SaysHowLongAnObjectIsKept) {
    EXPECT_THAT(mended("release.of_a_kernels_argument").outcome.err,
                HasSubstr("256 later releases of its type, and 64 MiB"));
}

TEST(Mend, KeptBuffersMakeWayWhenTheDeviceRunsShort) {
    const auto on_small_device = [](const char* scenario) {
        Command command = on_default_driver({CLEAT_MEND_SCENARIOS, scenario});
        command.environment["OPENCL_LAYERS"] = CLEAT_SMALL_DEVICE;
        return run_under("mend", command).outcome;
    };
    const Outcome fitting = on_small_device("correct.large_buffers_one_at_a_time");
    EXPECT_EQ(fitting.status, 0) << fitting.err;
    EXPECT_NE(on_small_device("correct.large_buffers_two_at_a_time").status, 0);
}

TEST(Mend, EndsWithTheProgramsOwnStatus) {
    const CheckedRun with_error = mended("release.beyond_the_window");
    EXPECT_EQ(with_error.findings(), std::vector<std::string>{"error[use-after-release]"});
    EXPECT_EQ(with_error.outcome.status, 0);
    EXPECT_EQ(run_under("mend", {{"/bin/sh", "-c", "exit 7"}}).outcome.status, 7);
}

TEST(Mend, ADisabledRuleIsNeitherRepairedNorListed) {
    const CheckedRun run = mended("release.of_each_type", {"--disable", "use-after-release"});
    EXPECT_NE(run.outcome.status, 0);
    EXPECT_THAT(run.outcome.err, Not(HasSubstr("[use-after-release]")));

    const auto precautions = [](const std::string& kind) {
        return mended("correct.source_is_the_memory_of_a_buffer", {"--disable", kind})
            .report["processes"][0]["mended"];
    };
    EXPECT_EQ(precautions("race")["awaited_transfers"], 2);
    EXPECT_EQ(precautions("host-race.mapping")["awaited_transfers"], 1);
    EXPECT_EQ(precautions("host-race")["awaited_transfers"], 0);
}

TEST(Mend, ASuppressedFaultIsRepairedButNotListed) {
    const TemporaryDirectory folder;
    std::ofstream{folder / "cleat.supp"} << "race function=race_read_on_another_queue\n";
    const CheckedRun run = mended("race.read_on_another_queue", {"--suppressions", folder / "cleat.supp"});
    EXPECT_EQ(run.outcome.status, 0);
    EXPECT_THAT(run.report["repairs"], testing::IsEmpty());
    EXPECT_EQ(run.report["suppressed"], 1);
    EXPECT_THAT(run.outcome.err, Not(HasSubstr("matched nothing")));
}

TEST(Mend, ItsReportsCanBeMerged) {
    const TemporaryDirectory folder;
    std::ofstream{folder / "one.json"} << mended("race.read_on_another_queue").report;
    const Outcome merged = run({{CLEAT_COMMAND, "report", folder / "one.json", folder / "one.json"}});
    EXPECT_EQ(merged.status, 0);
    EXPECT_THAT(merged.out, HasSubstr("let the earlier command end first (6 times)"));
}

TEST(Mend, RefusesBadOptions) {
    for (const auto& [option, value, complaint] :
         {std::array{"--disable", "flushes", "unknown rule 'flushes'"},
          {"--patience", "0", "--patience takes more than 0"},
          {"--sarif", "x", "`cleat mend --help`"}}) {
        const Outcome outcome = run({{CLEAT_COMMAND, "mend", option, value, "--", "true"}});
        EXPECT_EQ(outcome.status, 125);
        EXPECT_THAT(outcome.err, HasSubstr(complaint));
    }
}

TEST(Mend, WorksThroughOneVariable) {
    const std::string library = std::filesystem::path{CLEAT_CHECKER}.replace_filename("libcleat-mend.so");
    for (const char* variable : {"OPENCL_LAYERS", "LD_PRELOAD"}) {
        for (const char* scenario :
             {"situation.event_overwritten_in_a_loop_and_spun_on", "exit.by_returning"}) {
            Command command = on_rusticl({CLEAT_MEND_SCENARIOS, scenario});
            command.environment[variable] = library;
            const Outcome outcome = run(command);
            EXPECT_EQ(outcome.status, 0) << variable;
            EXPECT_THAT(outcome.err, HasSubstr("repaired[")) << variable;
        }
    }
}

TEST(Mend, NamesWordsOfItsVariableThatItDoesNotKnow) {
    Command command = on_default_driver({CLEAT_MEND_SCENARIOS, "race.read_on_another_queue"});
    command.environment["OPENCL_LAYERS"] =
        std::filesystem::path{CLEAT_CHECKER}.replace_filename("libcleat-mend.so");
    command.environment["CLEAT_OPTIONS"] = "disable=leak,host-race,patience=soon";
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("CLEAT_OPTIONS has 'patience=soon'"));
    EXPECT_THAT(outcome.err, Not(HasSubstr("host-race")));
}

TEST(Mend, IsOfferedByCheckOnlyWhereItHelps) {
    const auto summary_of = [](const char* program, const char* scenario) {
        return run_checked(on_default_driver({program, scenario})).outcome.err;
    };
    EXPECT_THAT(summary_of(CLEAT_MEND_SCENARIOS, "situation.buffer_released_behind_a_user_event"),
                HasSubstr("`cleat mend -- PROGRAM` can repair this"));
    EXPECT_THAT(summary_of(CLEAT_MEND_SCENARIOS, "kernel.overruns_into_its_neighbour"),
                HasSubstr("`cleat mend --skip-out-of-bounds -- PROGRAM`"));
    EXPECT_THAT(summary_of(CLEAT_SCENARIOS, "leak.one_buffer"), Not(HasSubstr("cleat mend")));
}

}  // namespace
}  // namespace cleat::test
