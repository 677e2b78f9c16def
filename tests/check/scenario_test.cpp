// Runs each scenario under the checker, on real drivers.
#include <gmock/gmock.h>

#include <sstream>

#include "checked_run.hpp"

namespace cleat::test {
namespace {

// The statuses of scenarios/world.hpp.
constexpr int call_failed = 3;

constexpr int timed_out = 124;

testing::AssertionResult has_findings(const CheckedRun& checked, const std::string& expectation) {
    std::vector<std::string> expected;
    std::istringstream words{expectation};
    for (std::string word; words >> word;) {
        if (!word.starts_with('*')) expected.push_back(word);
    }
    const auto is_allowed = [&](const std::string& rule) {
        return expectation.find("*" + rule) != std::string::npos;
    };
    std::vector<std::string> found = checked.findings();
    std::erase_if(found, [&](const std::string& name) { return is_allowed(name.substr(name.find('['))); });
    if (!std::ranges::is_permutation(found, expected))
        return testing::AssertionFailure() << testing::PrintToString(found) << " is not " << expectation;

    for (const auto& finding : checked.report.at("findings")) {
        if (is_allowed("[" + finding.at("rule").get<std::string>() + "]")) continue;
        if (!leads_with_marked_line(finding))
            return testing::AssertionFailure() << finding.at("rule") << " names another line";
    }
    return testing::AssertionSuccess();
}

class Scenarios : public testing::TestWithParam<ScenarioRun> {};

TEST_P(Scenarios, Run) {
    const ScenarioRun& scenario = GetParam();
    const auto on_driver = scenario.on_strict_driver ? on_rusticl : on_default_driver;
    const Command command = on_driver({CLEAT_SCENARIOS, scenario.name});
    std::vector<std::string> options{"--error-exitcode", "0"};
    if (scenario.has("keys") && !has_protection_keys())
        GTEST_SKIP() << "this processor has no protection keys";
    options.insert(options.end(), scenario.options.begin(), scenario.options.end());
    if (scenario.has("no-twins")) options.insert(options.end(), {"--kernels", "off"});
    if (scenario.has("record")) options.emplace_back("--record");

    if (scenario.has("hangs")) options.insert(options.end(), {"--timeout", std::to_string(2.5 * slowdown())});

    const auto is_as_expected = [&](const CheckedRun& checked) {
        // A poll that sleeps is certain to be at fault only where it hangs.
        const bool is_lenient_poll = scenario.has("sleeps") && checked.outcome.status != timed_out;
        return has_findings(checked, is_lenient_poll ? "warning[missing-flush]" : scenario.expected);
    };
    CheckedRun checked = run_checked(command, options);
    if (scenario.has("hangs") && checked.outcome.status == timed_out && !is_as_expected(checked)) {
        // On a busy machine the program may have been stopped on its way to the hang.
        options.back() = std::to_string(20 * slowdown());
        checked = run_checked(command, options);
    }
    if (checked.outcome.status == scenario_skipped) GTEST_SKIP() << "the device lacks a feature";
    SCOPED_TRACE(checked.outcome.err);
    EXPECT_TRUE(is_as_expected(checked));
    EXPECT_GT(checked.report.at("calls"), 0);
    EXPECT_THAT(checked.outcome.err, testing::Not(testing::HasSubstr("requirement failed")));
    const int status = checked.outcome.status;
    EXPECT_TRUE(status == 0 || scenario.has("dies") ||
                (status == call_failed && !scenario.expected.empty()) ||
                (status == timed_out && scenario.has("hangs")))
        << "status " << status;
    if (scenario.has("compare")) {
        EXPECT_EQ(checked.outcome.out, run(command).out);
    }
}

INSTANTIATE_TEST_SUITE_P(DefaultDriver, Scenarios, testing::ValuesIn(list_scenarios(CLEAT_SCENARIOS, "")),
                         scenario_name);
INSTANTIATE_TEST_SUITE_P(WithoutLaunchCache, Scenarios,
                         testing::ValuesIn(list_scenarios(CLEAT_SCENARIOS, "", {"--no-launch-cache"})),
                         scenario_name);
INSTANTIATE_TEST_SUITE_P(Rusticl, Scenarios, testing::ValuesIn(list_scenarios(CLEAT_SCENARIOS, "strict")),
                         scenario_name);
INSTANTIATE_TEST_SUITE_P(WithoutKeys, Scenarios,
                         testing::ValuesIn(list_scenarios(CLEAT_SCENARIOS, "watched",
                                                          {"--no-protection-keys"})),
                         scenario_name);
INSTANTIATE_TEST_SUITE_P(Guarded, Scenarios,
                         testing::ValuesIn(list_scenarios(CLEAT_SCENARIOS, "watched", {"--guard-host"})),
                         scenario_name);
INSTANTIATE_TEST_SUITE_P(WithoutKeysGuarded, Scenarios,
                         testing::ValuesIn(list_scenarios(CLEAT_SCENARIOS, "watched",
                                                          {"--guard-host", "--no-protection-keys"})),
                         scenario_name);

TEST(Findings, LeakedEventsAreCountedAndSaidToBeOverwritten) {
    const auto run = run_checked(
        on_default_driver({CLEAT_SCENARIOS, "situation.event_overwritten_in_a_loop_and_spun_on"}));
    const auto& leak = run.report.at("findings").at(0);
    EXPECT_EQ(leak.at("count"), 99);
    EXPECT_THAT(leak.at("note").get<std::string>(), testing::HasSubstr("same variable"));
}

TEST(Findings, LeakedBuffersHaveTheirBytes) {
    EXPECT_EQ(
        run_checked(on_default_driver({CLEAT_SCENARIOS, "leak.one_buffer"})).report["findings"][0]["bytes"],
        4096);
}

TEST(Findings, AFailedBuildHasItsLog) {
    const auto run = run_checked(on_default_driver({CLEAT_SCENARIOS, "failed_call.build"}));
    EXPECT_THAT(run.report["findings"][0]["detail"].get<std::string>(),
                testing::HasSubstr("undeclared_name"));
}

TEST(Findings, ARaceGivesTheBytesBothCommandsAndTheBuffer) {
    const auto run = run_checked(on_default_driver({CLEAT_SCENARIOS, "race.two_fills_share_one_int"}));
    const auto& race = run.report.at("findings").at(0);
    EXPECT_THAT(race.at("message").get<std::string>(), testing::HasSubstr("bytes 128 to 131 of a buffer"));
    EXPECT_EQ(race["sites"][0]["label"], "writes, on queue 2");
    EXPECT_EQ(race["sites"][1]["label"], "writes, on queue 1");
    EXPECT_EQ(race["sites"][2]["call"], "clCreateBuffer");
}

TEST(Findings, AnImageRaceGivesThePixel) {
    const auto run = run_checked(on_default_driver({CLEAT_SCENARIOS, "race.image_tiles_share_a_corner"}));
    EXPECT_THAT(run.report["findings"][0]["message"].get<std::string>(), testing::HasSubstr("(7, 7, 0)"));
}

TEST(Findings, AForkedChildThatOnlyFreesIsNoCheckedProcess) {
    EXPECT_EQ(run_checked(on_default_driver({CLEAT_SCENARIOS, "lookalike.forked_child_that_only_frees"}))
                  .report["processes"]
                  .size(),
              1);
}

TEST(Findings, WaitsThatPyOpenCLMakesItselfAreNotTheUsers) {
    const std::string start = R"(
import numpy, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(False))
host = numpy.zeros(8)
buffer = cl.Buffer(queue.context, 0, host.nbytes)
for _ in range(40):
    event = cl.enqueue_copy(queue, buffer, host, is_blocking=False)
    queue.finish()
    del event
)";
    const auto findings = [&](const std::string& rest) {
        const CheckedRun checked = run_checked(on_default_driver({"/usr/bin/python3", "-c", start + rest}));
        EXPECT_EQ(checked.outcome.status, 0) << checked.outcome.err;
        return checked.findings();
    };
    EXPECT_THAT(findings(""), testing::IsEmpty());
    EXPECT_THAT(findings("    queue.finish()\n"), testing::ElementsAre("advice[redundant-wait]"));
}

TEST(Findings, AnOverrunNamesTheVariableAndBothSizes) {
    for (const auto& [scenario, text] :
         {std::pair{"local_array", "uses 36 bytes of host memory, and variable 'values' has only 32"},
          {"static_array", "static_table' has only 64"},
          {"last_chunk_of_a_large_block", "has only 100 "}}) {
        const auto run =
            run_checked(on_default_driver({CLEAT_SCENARIOS, std::string{"host_out_of_bounds."} + scenario}));
        EXPECT_THAT(run.outcome.err, testing::HasSubstr(text));
    }
}

TEST(Findings, WithoutKeysTheSummarySaysWhenAWatchEndedEarly) {
    const auto says_so = [](const char* scenario) {
        const auto run =
            run_checked(on_default_driver({CLEAT_SCENARIOS, scenario}), {"--no-protection-keys"});
        const bool in_text = run.outcome.err.find("without memory protection keys") != std::string::npos;
        EXPECT_EQ(run.report["processes"][0].contains("unwatched"), in_text);
        return in_text;
    };
    EXPECT_TRUE(says_so("host_race.large_destination_read_after_long_work"));
    EXPECT_FALSE(says_so("host_race.destination_read_early"));
}

TEST(Findings, TheSummarySaysWhenABusyPageWasLetGo) {
    if (!has_protection_keys()) GTEST_SKIP() << "this processor has no protection keys";
    const auto run = run_checked(
        on_default_driver({CLEAT_SCENARIOS, "host_race.destination_beside_busy_data_read_in_a_later_round"}),
        {"--guard-host"});
    EXPECT_THAT(run.outcome.err, testing::HasSubstr("other data on its page"));
}

TEST(Findings, OtherThreadsFramesAreSaidToBeUncertainOnlyOnArm) {
    const auto says_so = [](const char* scenario) {
        const auto run = run_checked(on_default_driver({CLEAT_SCENARIOS, scenario}));
        return run.outcome.err.find("another's function") != std::string::npos;
    };
#ifdef __aarch64__
    EXPECT_TRUE(says_so("host_race.variable_awaited_by_another_thread"));
#else
    EXPECT_FALSE(says_so("host_race.variable_awaited_by_another_thread"));
#endif
    EXPECT_FALSE(says_so("host_race.destination_read_early"));
}

TEST(Findings, ALoopIsProvedForTheBufferThatItHasNow) {
    const auto run = run_checked(on_default_driver({CLEAT_SCENARIOS, "loop.a_smaller_buffer_joins_late"}));
    EXPECT_THAT(run.findings(), testing::Contains("error[kernel-out-of-bounds]"));
}

TEST(Findings, PythonsEarlyReadIsFoundAtItsLine) {
    const std::string script = R"(
import numpy, pyopencl as cl
queue = cl.CommandQueue(cl.create_some_context(False))
host = numpy.zeros(8)
buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host)
event = cl.enqueue_copy(queue, host, buffer, is_blocking=False)
first = host[0]
event.wait()
)";
    const CheckedRun run = run_checked(on_default_driver({"/usr/bin/python3", "-c", script}));
    ASSERT_THAT(run.findings(), testing::ElementsAre("error[host-race]"));
    EXPECT_THAT(run.outcome.err, testing::HasSubstr("--> <string>:7"));
}

TEST(Findings, JemallocsDeleteIsSeen) {
    Command command = on_default_driver({CLEAT_SCENARIOS, "host_use_after_free.by_delete"});
    command.environment["LD_PRELOAD"] = "libjemalloc.so.2";
    const auto run = run_checked(command);
    EXPECT_THAT(run.findings(), testing::ElementsAre("error[host-use-after-free]"));
    EXPECT_THAT(run.outcome.err, testing::HasSubstr("operator delete"));
}

TEST(Findings, AnUnknownExtensionIsNamed) {
    const auto run = run_checked(
        on_default_driver({CLEAT_SCENARIOS, "unknown_extension.orders_flushes_and_makes_events_unseen"}));
    if (run.outcome.status == scenario_skipped) GTEST_SKIP() << "the driver lacks the extension";
    EXPECT_EQ(run.outcome.status, 0);
    EXPECT_THAT(run.outcome.err, testing::HasSubstr("clMadeUpCommandTEST"));
}

}  // namespace
}  // namespace cleat::test
