// The verdict on a polling loop is the same on a fast, a slow and a busy machine.
#include <CL/cl.h>
#include <gmock/gmock.h>

#include "model/rig.hpp"

namespace cleat::test {
namespace {

class PollingLoop : public testing::Test, protected Rig {
protected:
    /// Polls until the event is complete, and says whether that was called a busy wait.
    bool is_busy(Time poll_ns, const std::function<void(int round)>& between_polls) {
        Queue& work = queue();
        Handle variable = nullptr;
        Event& done = *enqueue(caller(), {.queue = work.handle, .event_variable = &variable});
        const Caller site = caller();
        rules::ProgressTracker& progress = checker.tracker.progress;
        progress.flush(site, work);
        for (int round = 5000; round >= 0; --round) {
            ++thread.calls;
            progress.poll_begins(site);
            host.time += poll_ns;
            progress.polled(site, done, round == 0 ? CL_COMPLETE : CL_RUNNING);
            between_polls(round);
        }
        return std::ranges::count(findings(), protocol::Fault::busy_wait, &Reported::fault) == 1;
    }

    void leave_processor(Time span) {
        host.time += span;
        host.time_off_processor += span;
    }
};

TEST_F(PollingLoop, Spins) {
    EXPECT_TRUE(is_busy(100, [&](int) { host.time += 100; }));
}

TEST_F(PollingLoop, SpinsOnASlowMachine) {
    EXPECT_TRUE(is_busy(20'000, [&](int) { host.time += 60'000; }));
}

TEST_F(PollingLoop, SpinsOnABusyMachine) {
    EXPECT_TRUE(is_busy(100, [&](int round) { leave_processor(round % 100 == 0 ? 20'000'000 : 0); }));
}

TEST_F(PollingLoop, WorksInEveryTenthRound) {
    EXPECT_FALSE(is_busy(100, [&](int round) { host.time += round % 10 == 0 ? 500'000 : 0; }));
}

TEST_F(PollingLoop, SleepsInEveryHundredthRound) {
    EXPECT_FALSE(is_busy(100, [&](int round) {
        if (round % 100 != 0) return;
        ++host.times_slept;
        leave_processor(2'000'000);
    }));
}

}  // namespace
}  // namespace cleat::test
