// Silence means clean: a process is checked whatever confines it, or else it is named.
#include <csignal>

#include "command/cleat_fixture.hpp"

namespace cleat::test {
namespace {

using testing::HasSubstr;

class Confinement : public CleatFixture {
protected:
    Outcome leak_after(const std::string& setup) {
        return run(check({"bash", "-c", setup + " && exec " + subject + " leak"}));
    }
};

TEST_F(Confinement, AProcessIsCheckedUnderAFileSizeLimit) {
    EXPECT_EQ(leak_after("ulimit -f 1000").status, 66);
}

TEST_F(Confinement, AProcessIsCheckedAfterTheTemporaryFolderIsEmptied) {
    EXPECT_EQ(leak_after(R"(rm "$TMPDIR"/cleat-*)").status, 66);
}

TEST_F(Confinement, AProcessIsCheckedInAnotherNetworkNamespace) {
    const Outcome outcome = run(check({CLEAT_CONFINED, "no-network", subject, "leak"}));
    if (outcome.status == 77) GTEST_SKIP() << "this user may not make namespaces";
    EXPECT_EQ(outcome.status, 66);
}

TEST_F(Confinement, AProcessWithNoRoomForAJournalIsNamed) {
    const Outcome outcome = leak_after("ulimit -f 20");
    EXPECT_EQ(outcome.status, 125);
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("command-subject (pid"), HasSubstr("ulimit -f")));
    EXPECT_EQ(run(cleat({"report", "report.json"})).status, 125);
}

TEST_F(Confinement, AProcessThatCannotReachCleatIsNamed) {
    const Outcome outcome = leak_after("export CLEAT_MAILBOX=$CLEAT_MAILBOX-elsewhere");
    EXPECT_EQ(outcome.status, 125);
    EXPECT_THAT(outcome.err, HasSubstr("could not reach cleat"));
}

TEST_F(Confinement, AJournalWithoutTheSecretIsNotRead) {
    leak_after(R"(export CLEAT_MAILBOX=$(sed -E 's/,[0-9]+,\//,1,\//' <<<"$CLEAT_MAILBOX"))");
    EXPECT_EQ(saved().calls, 0);
}

TEST_F(Confinement, JournalsOfEndedProcessesAreUnmapped) {
    const std::string script =
        "for i in 1 2 3; do " + subject +
        " leak; done; while grep -q cleat-journal /proc/$PPID/maps; do sleep 0.1; done";
    EXPECT_EQ(run(check({"sh", "-c", script})).status, 66);
    EXPECT_EQ(saved().findings.at(0).count, 15);
}

class GroupSignal : public CleatFixture, public testing::WithParamInterface<int> {
protected:
    RunningCommand counter{check({CLEAT_CONFINED, "count", std::to_string(GetParam())})};
};

TEST_P(GroupSignal, ToTheGroupArrivesOnce) {
    counter.wait_for_output("ready");
    // While cleat stands still, its copy cannot merge with the program's.
    kill(counter.pid(), SIGSTOP);
    kill(-counter.pid(), GetParam());
    counter.wait_for_output("first");
    kill(counter.pid(), SIGCONT);
    const Outcome outcome = counter.finish();
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("received 1"));
}

TEST_P(GroupSignal, ToCleatAloneIsPassedOn) {
    counter.wait_for_output("ready");
    kill(counter.pid(), GetParam());
    EXPECT_THAT(counter.finish().out, HasSubstr("received 1"));
}

INSTANTIATE_TEST_SUITE_P(Signals, GroupSignal, testing::Values(SIGTERM, SIGUSR1, SIGPROF, SIGRTMIN + 2));

}  // namespace
}  // namespace cleat::test
