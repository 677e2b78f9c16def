// Snapshots and growth of real services.
#include <unistd.h>

#include <csignal>

#include "command/cleat_fixture.hpp"

namespace cleat::test {
namespace {

class Snapshot : public CleatFixture {
protected:
    /// Returns once the program has printed "ready" or "idle".
    void start(const Command& checked, std::string_view word = "ready") {
        running.emplace(checked).wait_for_output(word);
        pid = std::to_string(running->pid());
    }

    /// A shell leaves its own id in the file `pid`, and then becomes the program.
    static Words with_pid_file(const std::string& program) {
        return {"sh", "-c", "echo $$ >pid; exec " + program};
    }
    std::string programs_pid() const { return std::to_string(std::stoi(read_file(directory / "pid"))); }

    /// The state is a letter of /proc/PID/stat.
    static void await_state(const std::string& process, const std::string& state) {
        while (read_file("/proc/" + process + "/stat").find(") " + state + " ") == std::string::npos)
            usleep(1000);
    }

    void suspend_cleat() {
        kill(running->pid(), SIGSTOP);
        await_state(pid, "T");
    }

    Report snapshot(const std::string& of, int status = 0) {
        const Outcome outcome = run(cleat({"snapshot", "--json", "-", of}));
        EXPECT_EQ(outcome.status, status) << outcome.err;
        return report::parse_report(outcome.out, "the output");
    }

    /// The marks of service.c that the findings of growth pass, or else their messages.
    static Words growing(const Report& report, report::Severity severity) {
        Words marks;
        for (const Finding& finding : report.findings) {
            if (finding.rule != "growth") continue;
            EXPECT_EQ(finding.severity, severity);
            marks.push_back(finding.message);
            for (const char* mark :
                 {"receipt", "seldom", "stairs", "late", "left-behind", "larger", "kernels", "thread"}) {
                if (passes_line(finding.sites.at(0), marked_line(mark, "service.c"))) marks.back() = mark;
            }
        }
        return marks;
    }

    std::optional<RunningCommand> running;
    std::string pid;
};

TEST_F(Snapshot, NamesWhatGrowsAndNothingBoundedAndThenAdvisesAtExit) {
    start(check(with_pid_file(CLEAT_SERVICE " receipts shapes bounded other-thread")));
    const auto all = testing::UnorderedElementsAre("receipt", "seldom", "stairs", "late", "left-behind",
                                                   "larger", "kernels");
    for (const std::string& id : {pid, programs_pid()}) {
        const Report report = snapshot(id);
        EXPECT_THAT(growing(report, report::Severity::warning), all);
        ASSERT_THAT(report.findings, SizeIs(7));
        EXPECT_GE(report.findings[0].count, 3000);
        EXPECT_GT(report.findings[0].rate.objects, 0);
        EXPECT_TRUE(report.is_snapshot());
    }
    kill(running->pid(), SIGTERM);
    EXPECT_EQ(running->finish().status, 0);
    EXPECT_THAT(growing(saved(), report::Severity::advice), testing::Contains("receipt"));
    EXPECT_THAT(growing(saved(), report::Severity::advice), testing::Each(Not(HasSubstr(" "))));
}

// With no other thread at work, whose pace would set the scale for threads that are too short to have one.
TEST_F(Snapshot, NamesWhatGrowsOnShortLivedThreads) {
    start(check(with_pid_file(CLEAT_SERVICE " short-threads")));
    EXPECT_THAT(growing(snapshot(pid), report::Severity::warning), ElementsAre("thread"));
    kill(running->pid(), SIGTERM);
    running->finish();
}

TEST_F(Snapshot, NamesTheRetainThatKeepsThem) {
    start(check(with_pid_file(CLEAT_SERVICE " retains")));
    const Report report = snapshot(pid);
    ASSERT_THAT(report.findings, SizeIs(1));
    ASSERT_THAT(report.findings[0].sites, SizeIs(2));
    EXPECT_TRUE(passes_line(report.findings[0].sites[1], marked_line("retain", "service.c")));
    kill(running->pid(), SIGTERM);
    running->finish();
}

TEST_F(Snapshot, AKilledServiceWithOnlyBoundedHabitsHasNoFinding) {
    start(check(with_pid_file(CLEAT_SERVICE " bounded")));
    kill(std::stoi(programs_pid()), SIGKILL);
    const Outcome outcome = running->finish();
    EXPECT_THAT(saved().findings, IsEmpty()) << outcome.err;
}

TEST_F(Snapshot, TwoOfOneRunAreNotAddedUp) {
    start(check(with_pid_file(CLEAT_SERVICE " receipts goes-on")));
    run(cleat({"snapshot", "--json", "1.json", "--save-baseline", "b.json", pid}));
    EXPECT_THAT(run(cleat({"snapshot", "--json", "2.json", "--save-baseline", "b.json", pid})).err,
                HasSubstr("the program is still running"));
    run(cleat({"report", "--json", "both.json", "2.json", "1.json"}));
    EXPECT_EQ(saved("both.json").calls, saved("2.json").calls);
    EXPECT_THAT(growing(saved("2.json"), report::Severity::warning), ElementsAre("receipt"));
    kill(running->pid(), SIGTERM);
    running->finish();
}

TEST_F(Snapshot, AKilledServiceIsWarnedOfOnceOnRusticl) {
    Command checked = check(with_pid_file(CLEAT_SERVICE " receipts bounded"));
    checked.environment["OCL_ICD_VENDORS"] = "/etc/OpenCL/vendors/rusticl.icd";
    checked.environment["RUSTICL_ENABLE"] = "llvmpipe";
    start(checked);
    // Seen while it dies, before its status tells of the signal, the service would pass for one that crashed.
    suspend_cleat();
    const std::string service = programs_pid();
    kill(std::stoi(service), SIGKILL);
    await_state(service, "Z");
    while (read_file("/proc/" + service + "/status").find("Threads:\t1\n") == std::string::npos) usleep(1000);
    kill(running->pid(), SIGCONT);
    const Outcome outcome = running->finish();
    EXPECT_THAT(growing(saved(), report::Severity::warning), ElementsAre("receipt"));
    EXPECT_EQ(occurrences(outcome.err, "mark: receipt"), 1) << outcome.err;
}

TEST_F(Snapshot, HasEndedProcessesFollowsBothPoliciesAndChangesNothing) {
    directory.write("s", "failed-call\n");
    start(check({"sh", "-c", R"("$0" leak; exec "$0" use-released bad-call idle)", subject},
                {"--suppressions", "s"}),
          "idle");
    const Report first = snapshot(pid, 66);
    EXPECT_THAT(first.findings, SizeIs(2));
    EXPECT_EQ(first.suppressed, 1);

    const Outcome outcome = run(cleat({"snapshot", "--disable", "leak", "--error-exitcode", "9", "--sarif",
                                       "s.sarif", "--html", "s.html", pid}));
    EXPECT_EQ(outcome.status, 9);
    EXPECT_THAT(outcome.out, HasSubstr("had not ended at this snapshot"));
    EXPECT_THAT(outcome.out, HasSubstr("cleat: 1 error in"));
    EXPECT_THAT(read_file(directory / "s.sarif"), HasSubstr("use-after-release"));
    EXPECT_THAT(read_file(directory / "s.html"), HasSubstr("use-after-release"));

    kill(running->pid(), SIGTERM);
    running->finish();
    EXPECT_EQ(saved().calls, first.calls);
    EXPECT_EQ(saved_rules(), (Words{"use-after-release", "leak"}));
    EXPECT_EQ(saved().findings[1].count, 5);
}

TEST_F(Snapshot, ShowsAHangAsAWarningWithItsWait) {
    start(check({subject, "hang"}), "still waiting");
    const Report report = snapshot(pid);
    ASSERT_THAT(report.findings, SizeIs(1));
    EXPECT_EQ(report.findings[0].severity, report::Severity::warning);
    EXPECT_EQ(report.processes.at(0).waits.at(0).in.call, "clWaitForEvents");
}

TEST_F(Snapshot, RefusesWhatIsNotBeingChecked) {
    const RunningCommand sleeper(command({"sleep", "60"}));
    for (const auto& [id, cause] :
         {std::pair<std::string, std::string>{std::to_string(sleeper.pid()), "is not being checked"},
          {"2147483647", "there is no process 2147483647"},
          {"0", "PID"},
          {"self", "PID"}}) {
        const Outcome outcome = run(cleat({"snapshot", id}));
        EXPECT_EQ(outcome.status, 125);
        EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
}

TEST_F(Snapshot, SaysThatASuspendedCheckCannotAnswer) {
    start(check({subject, "idle"}), "idle");
    suspend_cleat();
    EXPECT_THAT(run(cleat({"snapshot", pid})).err, HasSubstr("is suspended"));
    kill(running->pid(), SIGCONT);
    EXPECT_GT(snapshot(pid).calls, 0);
}

TEST_F(Snapshot, RefusesAnotherUser) {
    if (geteuid() != 0) GTEST_SKIP() << "only root can be two users";
    start(check({subject, "use-released", "idle"}), "idle");
    // The other user may not be able to reach the build's directory.
    const Outcome outcome = run(command(
        {"sh", "-c", R"(setpriv --reuid=65534 /proc/self/fd/3 snapshot "$1" 3<"$0")", cleat_path, pid}));
    EXPECT_EQ(outcome.status, 125);
    EXPECT_THAT(outcome.err, HasSubstr("another user"));
    EXPECT_EQ(outcome.out, "");
}

}  // namespace
}  // namespace cleat::test
