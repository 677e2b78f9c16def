// What the checked program inherits, and the ways in which it can end.
#include <csignal>

#include "command/cleat_fixture.hpp"

namespace cleat::test {
namespace {

using Launch = CleatFixture;

bool has_ended(const std::string& pid) { return kill(std::stoi(pid), 0) != 0; }

TEST_F(Launch, ProgramKeepsItsStreamsAndWords) {
    Command echo =
        cleat({"check", "sh", "-c", R"(cat; printf '<%s>' "$@")", "sh", "--json", "[a,b]", "", "-h"});
    echo.input = "in ";
    EXPECT_EQ(run(echo).out, "in <--json><[a,b]><><-h>");
    EXPECT_EQ(run(check({"echo", "--", "--help"})).out, "-- --help\n");
}

TEST_F(Launch, ProgramKeepsItsSignalStateAndGetsNoDescriptors) {
    const auto shown_by = [&](Words launcher, const Words& program) {
        launcher.insert(launcher.begin(), {"env", "--ignore-signal=HUP,CHLD", "--block-signal=USR1"});
        launcher.insert(launcher.end(), program.begin(), program.end());
        const Outcome outcome = run(command(launcher));
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return outcome.out;
    };
    for (const Words& program :
         {Words{"grep", "^Sig[BI]", "/proc/self/status"}, Words{"ls", "/proc/self/fd"}}) {
        EXPECT_EQ(shown_by({cleat_path, "check", "--"}, program), shown_by({}, program));
    }
}

TEST_F(Launch, ProgramReadsFromTheTerminal) {
    Command ask = check({"sh", "-c", "read word </dev/tty; echo got-$word"}, {"--timeout", "50"});
    ask.terminal = true;
    RunningCommand running(ask);
    running.type("this\n");
    EXPECT_THAT(running.finish().err, HasSubstr("got-this"));
}

TEST_F(Launch, CheckerGoesBeforeTheUsersOwnEntries) {
    Command show = check({"printenv", "LD_PRELOAD", "OPENCL_LAYERS", "ASAN_OPTIONS", "CLEAT_OPTIONS"},
                         {"--disable", "missing-flush", "--history"});
    show.environment.insert({{"LD_PRELOAD", "libm.so.6 libdl.so.2"},
                             {"OPENCL_LAYERS", "/my layer.so"},
                             {"ASAN_OPTIONS", "detect_leaks=0"}});
    EXPECT_THAT(run(show).out, testing::MatchesRegex("[^:]*libcleat-check.so:libm.so.6:libdl.so.2\n"
                                                     "[^:]*libcleat-check.so:/my layer.so\n"
                                                     "detect_leaks=0:verify_asan_link_order=0\n"
                                                     "no-withholding,record,\n"));
}

TEST_F(Launch, NestedRunHasItsOwnReport) {
    EXPECT_EQ(run(check({cleat_path, "check", "--json", "inner.json", "--", subject, "leak"})).status, 66);
    EXPECT_EQ(saved("inner.json").calls, 11);
    EXPECT_EQ(saved().calls, 0);
}

TEST_F(Launch, WorksFromAPrefixWithASpaceEvenForChildrenThatStartLater) {
    const auto prefix = directory / "my tools";
    std::filesystem::create_directories(prefix / "bin");
    std::filesystem::copy(cleat_path, prefix / "bin");
    const Command leak =
        command({prefix / "bin/cleat", "check", "sh", "-c", R"(echo $LD_PRELOAD; "$0" leak)", subject});
    EXPECT_THAT(run(leak).err, StartsWith("cleat: cannot read the checker"));

    std::filesystem::create_directories(prefix / "lib/cleat");
    std::filesystem::copy(CLEAT_CHECKER, prefix / "lib/cleat");
    const Outcome outcome = run(leak);
    EXPECT_THAT(outcome.err, StartsWith("error[leak]"));
    const std::filesystem::path preloaded = outcome.out.substr(0, outcome.out.find('\n'));
    ASSERT_TRUE(std::filesystem::equivalent(preloaded, prefix / "lib/cleat/libcleat-check.so"));
    std::filesystem::remove(preloaded.parent_path());
}

TEST_F(Launch, StandAloneLayerPrintsTheReport) {
    Command alone = command({subject, "leak"});
    alone.environment["OPENCL_LAYERS"] = CLEAT_CHECKER;
    const Outcome outcome = run(alone);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, StartsWith("error[leak]: 5 buffers"));
    EXPECT_THAT(outcome.err, HasSubstr(" in make_buffer\n"));
}

using Ending = CleatFixture;

TEST_F(Ending, CrashKeepsTheFindingsAndAddsNoLeaks) {
    const Outcome outcome = run(check({subject, "use-released", "crash"}));
    EXPECT_EQ(outcome.status, 128 + SIGABRT);
    EXPECT_THAT(saved_rules(), ElementsAre("use-after-release"));
    EXPECT_THAT(outcome.err, HasSubstr("was ended by signal 6"));
    EXPECT_THAT(outcome.err, HasSubstr("did not get through a normal exit"));
}

TEST_F(Ending, SignalsToCleatReachTheProgramAndStillGiveTheReport) {
    for (const int signal : {SIGTERM, SIGHUP, SIGINT}) {
        RunningCommand running(check({subject, "use-released", "idle"}));
        running.wait_for_output("idle");
        kill(running.pid(), signal);
        EXPECT_THAT(running.finish().err, StartsWith("error[use-after-release]"));
        EXPECT_EQ(saved().runs.at(0).status, 128 + signal);
        EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
    }
}

TEST_F(Ending, ProgramThatHandlesASignalKeepsItsOwnStatus) {
    RunningCommand running(check({"sh", "-c", "trap 'exit 7' TERM; echo ready; sleep 100 & wait"}));
    running.wait_for_output("ready");
    kill(running.pid(), SIGTERM);
    EXPECT_EQ(running.finish().status, 7);
}

TEST_F(Ending, HangIsToldOnceWhileItLastsAndAgainAfterCtrlC) {
    Command hang = check({subject, "hang"});
    hang.terminal = true;
    RunningCommand running(hang);
    running.wait_for_output("still waiting [user-event-never-set]");
    running.type("\x03");
    const Outcome outcome = running.finish();
    EXPECT_EQ(outcome.status, 128 + SIGINT);
    EXPECT_EQ(occurrences(outcome.err, "still waiting ["), 1) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("was in clWaitForEvents"));
    EXPECT_THAT(saved_rules(), ElementsAre("user-event-never-set"));
}

TEST_F(Ending, MissingFlushIsToldWhileTheProgramRunsUnlessSuppressed) {
    directory.write("known.txt", "missing-flush");
    RunningCommand quiet(check({subject, "unflushed", "hang"}, {"--suppressions", "known.txt"}));
    RunningCommand told(check({subject, "unflushed", "hang"}));
    for (RunningCommand* running : {&quiet, &told}) {
        running->wait_for_output("still waiting [");
        kill(running->pid(), SIGTERM);
    }
    EXPECT_THAT(quiet.finish().err, Not(HasSubstr("missing-flush")));
    const std::string text = told.finish().err;
    EXPECT_EQ(occurrences(text, "error[missing-flush]"), 2) << text;
    EXPECT_LT(text.find("error[missing-flush]"), text.find("still waiting ["));
}

TEST_F(Ending, TimeoutSaysWhichCallWaitedForWhichCommand) {
    // The time runs from the start, and even a busy machine must get as far as the hang.
    EXPECT_EQ(run(check({subject, "hang"}, {"--timeout", "15"})).status, 124);
    EXPECT_THAT(saved_rules(), ElementsAre("user-event-never-set"));
    const Report result = saved();
    EXPECT_EQ(result.runs.at(0).end, report::Run::End::timeout);
    const report::Wait& wait = result.processes.at(0).waits.at(0);
    EXPECT_EQ(wait.in.stack.at(0).line, marked_line("wait"));
    EXPECT_EQ(wait.awaited.value().stack.at(0).line, marked_line("enqueue"));
}

TEST_F(Ending, TimeoutEndsOrphansThatIgnoreSigtermButNotCleatsOlderChildren) {
    const std::string program = "trap '' TERM; (setsid sleep 100 & echo $! >orphan); sleep 100";
    RunningCommand running(
        command({"sh", "-c", R"(sleep 100 & echo $! >older; exec "$0" check --timeout 6 -- sh -c "$1")",
                 cleat_path, program}));
    EXPECT_EQ(running.finish().status, 124);
    EXPECT_TRUE(has_ended(read_file(directory / "orphan")));
    EXPECT_FALSE(has_ended(read_file(directory / "older")));
}

TEST_F(Ending, ChildThatOutlivesTheProgramIsLeftRunningAndNamed) {
    RunningCommand running(check({"sh", "-c", R"({ "$0" use-released idle & } | head -n 1)", subject}));
    EXPECT_THAT(running.finish().err, HasSubstr("kept running after the program ended"));
    EXPECT_THAT(saved_rules(), ElementsAre("use-after-release"));
    EXPECT_FALSE(has_ended(std::to_string(saved().processes.at(0).pid)));
}

}  // namespace
}  // namespace cleat::test
