// A device's busy and idle time, from commands whose times are known.
#include <gmock/gmock.h>

#include <random>

#include "check/record/device_time.hpp"

namespace cleat::test {
namespace {

using protocol::IdleCause;
using rules::HostSpan;
using rules::TimedCommand;

class DeviceTimes : public testing::Test {
protected:
    static constexpr model::Time ms = 1'000'000;
    /// The device's clock is this far ahead.
    static constexpr model::Time epoch = 1'700'000'000'000'000'000;

    /// Times are in milliseconds of the host's clock.
    TimedCommand::Pointer enqueue(model::Time at, model::Time start, model::Time end,
                                  std::uint32_t queue = 1) {
        auto command = std::make_shared<TimedCommand>();
        command->site = 7;
        command->thread = 1;
        command->began = command->returned = at * ms;
        command->end = std::make_shared<rules::Milestone>(queue);
        command->stamps = {epoch + (at * ms), epoch + (start * ms), epoch + (end * ms)};
        device.opened(command, true);
        return command;
    }
    void finish(const TimedCommand::Pointer& command) {
        device.over(command, 1'000'000'000 * ms);
        device.settle();
    }
    void span(HostSpan::What what, model::Time begin, model::Time end, model::ThreadId thread = 1) {
        spans.push_back({what, thread, 9, begin * ms, end * ms});
    }

    /// The milliseconds of each sum that is not 0.
    std::map<std::string, model::Time> figures() {
        constexpr std::array causes{"host", "blocking", "unflushed", "build", "dependency", "user event"};
        std::map<std::string, model::Time> all;
        for (protocol::Id id = sizeof(protocol::Header); id < journal.header().used;
             id += journal.at<protocol::Record>(id).size) {
            const auto& sum = journal.at<protocol::TimeSum>(id);
            if (sum.record.kind != protocol::Kind::time_sum || sum.time == 0) continue;
            using enum protocol::TimeSum::Of;
            const std::string name = sum.of == idle ? causes.at(static_cast<std::size_t>(sum.cause)) +
                                                          (" at " + std::to_string(sum.site))
                                     : sum.of == running ? "running"
                                                         : "in driver";
            all[name] = sum.time / ms;
        }
        return all;
    }
    using Figures = std::map<std::string, model::Time>;

    protocol::Writer journal;
    rules::TimeSums sums{journal};
    rules::HostSpans spans;
    rules::DeviceTime device{sums, spans, 0};
};

TEST_F(DeviceTimes, APauseIsSharedAmongWhatTheHostDid) {
    finish(enqueue(1, 1, 10));
    span(HostSpan::What::wait, 2, 12);
    span(HostSpan::What::checker, 12, 15);
    span(HostSpan::What::wait, 15, 19, 2);
    span(HostSpan::What::build, 20, 60, 2);
    finish(enqueue(70, 71, 80));
    EXPECT_EQ(
        figures(),
        (Figures{
            {"running", 18}, {"in driver", 1}, {"blocking at 9", 2}, {"build at 9", 40}, {"host at 7", 15}}));
}

TEST_F(DeviceTimes, TimeUnderACommandWithoutTimesIsNotIdle) {
    finish(enqueue(1, 1, 10));
    const auto blocking = enqueue(12, 0, 0);
    blocking->stamps = {};
    blocking->is_blocking = true;
    blocking->returned = 50 * ms;
    finish(blocking);
    const auto other = enqueue(53, 0, 0);
    other->stamps = {};
    device.over(other, 70 * ms);
    finish(enqueue(74, 74, 80));
    EXPECT_EQ(figures(), (Figures{{"running", 15}, {"in driver", 38}, {"host at 7", 9}}));
}

TEST_F(DeviceTimes, AWaitThatDrainsTheDeviceIsBlamedForTheNextStart) {
    finish(enqueue(1, 1, 10));
    span(HostSpan::What::wait, 2, 12);
    finish(enqueue(12, 15, 20));
    EXPECT_EQ(figures(), (Figures{{"running", 14}, {"blocking at 9", 5}}));
}

TEST_F(DeviceTimes, ABlockingTransferIsBusyUntilItsCallReturns) {
    finish(enqueue(1, 1, 10));
    spans.push_back({HostSpan::What::wait, 1, 7, 1 * ms, 13 * ms});
    finish(enqueue(20, 20, 21));
    EXPECT_EQ(figures(), (Figures{{"running", 10}, {"in driver", 3}, {"host at 7", 7}}));
}

TEST_F(DeviceTimes, OnlyADriverThatWaitsForTheFlushShowsAnUnflushedQueue) {
    finish(enqueue(1, 1, 10));
    const auto lazy = enqueue(10, 51, 60);
    lazy->flushed = 50 * ms;
    finish(lazy);
    const auto eager = enqueue(60, 62, 70);
    eager->flushed = 100 * ms;
    finish(eager);
    EXPECT_EQ(figures(), (Figures{{"running", 26}, {"in driver", 3}, {"unflushed at 7", 40}}));
}

TEST_F(DeviceTimes, ADependencyCountsUntilItIsMetAndAFirstLaunchMayCompile) {
    finish(enqueue(1, 1, 10));
    const auto dependent = enqueue(5, 100, 110);
    dependent->awaited = {std::make_shared<rules::Milestone>(2, 30 * ms),
                          std::make_shared<rules::Milestone>(0, 35 * ms)};
    dependent->is_first_launch = true;
    finish(dependent);
    EXPECT_EQ(
        figures(),
        (Figures{{"running", 19}, {"dependency at 7", 20}, {"user event at 7", 5}, {"build at 7", 65}}));
}

TEST_F(DeviceTimes, ForgottenWaitsStillExplainALongPause) {
    finish(enqueue(1, 1, 10));
    for (model::Time at = 10; at < 100; at += 10)
        device.carry({HostSpan::What::wait, 1, 9, at * ms, (at + 8) * ms});
    finish(enqueue(100, 100, 101));
    EXPECT_EQ(figures(), (Figures{{"running", 10}, {"blocking at 9", 72}, {"host at 7", 18}}));
}

TEST_F(DeviceTimes, ARefusedCommandHoldsNothingUp) {
    enqueue(1, 0, 0, 2);
    finish(enqueue(2, 2, 10));
    EXPECT_EQ(figures(), (Figures{{"running", 8}}));
}

TEST_F(DeviceTimes, QueuesThatOverlapAndEndInAnyOrderCountEachMomentOnce) {
    std::mt19937 random{1};
    std::vector<bool> is_running(400'000);
    std::array<model::Time, 3> free_at{};
    std::array<std::deque<TimedCommand::Pointer>, 3> open;
    model::Time now = 1;
    for (int step = 0; step < 20'000; ++step) {
        const std::size_t queue = random() % 3;
        now += random() % 8;
        const model::Time start = std::max(now, free_at.at(queue)) + (random() % 3);
        free_at.at(queue) = start + 1 + (random() % 9);
        for (model::Time at = start; at < free_at.at(queue); ++at) is_running.at(at) = true;
        open.at(queue).push_back(enqueue(now, start, free_at.at(queue), queue + 1));
        // The host has seen only what has ended.
        auto& collected = open.at(random() % 3);
        for (; random() % 4 != 0 && !collected.empty() &&
               collected.front()->stamps.finished <= epoch + (now * ms);
             collected.pop_front())
            finish(collected.front());
    }
    for (auto& commands : open)
        std::ranges::for_each(commands, [&](const auto& command) { finish(command); });

    const auto first = std::find(is_running.begin(), is_running.end(), true) - is_running.begin();
    Figures all = figures();
    EXPECT_EQ(all["running"], std::count(is_running.begin(), is_running.end(), true));
    EXPECT_EQ(all["running"] + all["in driver"] + all["host at 7"], std::ranges::max(free_at) - first);
}

}  // namespace
}  // namespace cleat::test
