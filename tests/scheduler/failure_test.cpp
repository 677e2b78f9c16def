// Errors, cancellation and failing devices, on real drivers.
#include "../support/latch.hpp"
#include "devices.hpp"

#include <atomic>
#include <ranges>

namespace {

/// Fails as a device does that has gone.
void unplug(const cleat::worker& on) {
    on.queue().foreign({}, [](cl_command_queue, cl_event*) { return CL_DEVICE_NOT_AVAILABLE; });
}

bool mentions(const cleat::error& problem, std::string_view words) {
    return std::string_view{problem.what()}.find(words) != std::string_view::npos;
}

TEST_F(Devices, RepeatTheJobsOfAFailedDevice) {
    const auto first_fails = [&](const cleat::worker& on, int number) {
        auto result = square_on(on, number);
        if (on.index() != 0) return result;
        return result.then([on](int value) { return unplug(on), value; });
    };
    const cleat::batch all = devices.for_each(numbers(30), first_fails, keep);
    all.wait();
    EXPECT_EQ(results, squares(30));
    EXPECT_EQ(all.statistics()[0].completed, 0U);
    EXPECT_EQ(all.statistics()[0].wasted, 1U);
    EXPECT_NE(all.statistics()[0].failure.find("CL_DEVICE_NOT_AVAILABLE"), std::string::npos);
}

TEST_F(Devices, FailAJobWhoseCommandsWereSkipped) {
    const auto drops_a_gate = [&](const cleat::worker& on, int number) {
        const auto data = on.queue().upload(std::vector{number});
        {
            const cleat::gate dropped = on.queue().hold();
            on.queue().run(square[on], 1, data);
        }
        on.queue().run(square[on], 1, data);
    };
    EXPECT_EQ(error_of(devices.for_each(numbers(1), drops_a_gate)).kind(), cleat::errc::cancelled);
    devices.for_each(numbers(4), work, keep).wait();
    EXPECT_EQ(results, squares(4));
}

TEST_F(Devices, RefuseAJobThatWaitsForABatchOfItsOwnScheduler) {
    const auto waits = [&](const cleat::worker&, int) {
        devices.for_each(numbers(50), [](const cleat::worker&, int) {}).wait();
    };
    EXPECT_EQ(error_of(devices.for_each(numbers(2), waits)).kind(), cleat::errc::deadlock);
}

TEST_F(Devices, SayWhichJobsAreUndoneWhenAllHaveFailed) {
    const auto fails_from_ten = [&](const cleat::worker& on, int number) {
        if (number >= 10) unplug(on);
        return square_on(on, number);
    };
    const cleat::batch all = devices.for_each(numbers(500), fails_from_ten, keep);
    const cleat::error problem = error_of(all);
    EXPECT_EQ(problem.kind(), cleat::errc::no_device);
    EXPECT_TRUE(mentions(problem, "undone: 10 to 499;")) << problem.what();
    EXPECT_EQ(all.undone(), (std::vector<cleat::interval>{{10, 500}}));
    EXPECT_EQ(results, squares(10));
}

TEST_F(Devices, GoOnWithoutOneThatFailsWhilePreparing) {
    std::atomic<bool> failed = false;
    square = devices.prepare([&](const cleat::context& ctx) {
        if (!failed.exchange(true)) throw cleat::error(cleat::errc::driver, "full", {}, CL_OUT_OF_RESOURCES);
        return build_square(ctx);
    });
    devices.for_each(numbers(20), work, keep).wait();
    EXPECT_EQ(results, squares(20));
}

TEST_F(Devices, PassOnAnExceptionAfterTheResultsBeforeIt) {
    struct bad_job {};
    for (const bool later : {false, true}) {
        std::atomic<int> throws = 0;
        const auto check = [&](int value) {
            if (value != 25) return value;
            ++throws;
            throw bad_job{};
        };
        const auto throwing = [&](const cleat::worker& on, int number) {
            if (!later) check(number * number);
            return square_on(on, number).then(check);
        };
        results.clear();
        EXPECT_THROW(devices.for_each(std::views::iota(0), throwing, keep).wait(), bad_job);
        EXPECT_EQ(results, squares(5));
        EXPECT_EQ(throws, 1) << "the job's own error is no reason to repeat it";
    }
}

TEST_F(Devices, PassOnAnExceptionOfTheSourceAfterItsJobs) {
    auto source = [next = 0]() mutable {
        return next < 9 ? std::optional{next++} : throw std::range_error{""};
    };
    EXPECT_THROW(devices.for_each(source, work, keep).wait(), std::range_error);
    EXPECT_EQ(results, squares(9));
}

TEST_F(Devices, DeliverNoMoreAfterDeliveryThrows) {
    const auto refuse_third = [&](int result) {
        keep(result);
        if (results.size() == 3) throw std::range_error{""};
    };
    EXPECT_THROW(devices.for_each(numbers(50), work, refuse_third).wait(), std::range_error);
    EXPECT_EQ(results, squares(3));
}

TEST_F(Devices, StopAnEndlessStreamOnRequest) {
    const std::stop_source enough;
    const auto keep_twelve = [&](int result) {
        keep(result);
        if (results.size() == 12) enough.request_stop();
    };
    const cleat::batch all =
        devices.for_each(std::views::iota(0), work, keep_twelve, {.stop = enough.get_token()});
    EXPECT_EQ(error_of(all).kind(), cleat::errc::cancelled);
    EXPECT_EQ(results, squares(12));
    EXPECT_EQ(all.undone(), (std::vector<cleat::interval>{{12, SIZE_MAX}}));

    EXPECT_EQ(error_of(devices.for_each(numbers(3), work, keep, {.stop = enough.get_token()})).kind(),
              cleat::errc::cancelled);
    EXPECT_EQ(results.size(), 12U);
}

TEST_F(Devices, EndACancelledBatchOnlyWhenItsJobsHave) {
    cleat::gate closed;
    cleat::test::latch began{1};
    const auto held = [&](const cleat::worker& on, int number) {
        closed = on.queue().hold();
        began.count_down();
        return square_on(on, number);
    };
    const cleat::batch all = devices.for_each(numbers(1), held, keep);
    began.wait();
    all.cancel();
    EXPECT_FALSE(all.wait_for(std::chrono::milliseconds{20}));
    closed.open();
    EXPECT_EQ(error_of(all).kind(), cleat::errc::cancelled);
    EXPECT_TRUE(results.empty());
}

TEST_F(Devices, CancelTheirBatchesWhenDestroyed) {
    const cleat::batch endless = devices.for_each(std::views::iota(0), work);
    devices.reset();
    EXPECT_TRUE(endless.ready());
    EXPECT_EQ(error_of(endless).kind(), cleat::errc::cancelled);
}

TEST_F(Devices, ReportAnErrorThatNobodyWaitedFor) {
    const auto throwing = [](const cleat::worker& /*on*/, int /*job*/) { throw std::range_error{"unseen"}; };
    devices.for_each(numbers(1), throwing).always([](const cleat::event& /*ended*/) {}).wait();
    devices.reset();
    ASSERT_EQ(unobserved.size(), 1U);
    EXPECT_NE(std::exchange(unobserved, {})[0].find("unseen"), std::string::npos);
}

TEST_F(Devices, RefuseAWaitForABatchInsideIt) {
    cleat::batch all;
    cleat::test::latch known{1};
    all = devices.for_each(numbers(1), work, [&](int /*result*/) { known.wait(), all.wait(); });
    known.count_down();
    EXPECT_EQ(error_of(all).kind(), cleat::errc::deadlock);
}

TEST_F(Devices, RefuseMisuse) {
    const auto nothing = [](const cleat::worker& /*on*/, cleat::interval /*piece*/) {};
    EXPECT_THROW(devices.split({10, 0}, nothing), cleat::error);
    EXPECT_THROW(devices.split({10, 4, 2}, nothing), cleat::error);
    EXPECT_THROW(devices.split(-1, nothing), cleat::error);
    EXPECT_THROW(cleat::scheduler{std::vector<cleat::device>{}}, cleat::error);
    EXPECT_THROW((cleat::scheduler{two_or_more(), {.jobs_per_device = 0}}), cleat::error);

    const cleat::scheduler other{two_or_more()};
    EXPECT_TRUE(mentions(error_of(other.for_each(numbers(1), work)), "prepared by another scheduler"));
}

// Not under the checker: the driver is made to give errors.
using RefusedDevices = Devices;

TEST_F(RefusedDevices, ABuildErrorReachesTheCaller) {
    try {
        (void)devices.prepare(
            [](const cleat::context& ctx) { return ctx.build("kernel void f() { oops; }"); });
        FAIL();
    } catch (const cleat::error& problem) {
        EXPECT_EQ(problem.kind(), cleat::errc::build);
    }
}

TEST_F(RefusedDevices, AJobsOwnMistakeIsNotTheDevices) {
    const auto mistaken = [](const cleat::worker& on, int /*job*/) {
        on.queue().foreign({}, [](cl_command_queue, cl_event*) { return CL_INVALID_WORK_GROUP_SIZE; });
    };
    const cleat::batch all = devices.for_each(numbers(9), mistaken);
    EXPECT_EQ(error_of(all).status(), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT_EQ(all.statistics()[0].failure, "");
}

}  // namespace
