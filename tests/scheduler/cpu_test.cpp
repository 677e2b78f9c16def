// A CPU beside other devices: when it is tried, and on how many cores.
#include "churn.hpp"
#include "runtime/scheduler/opening.hpp"
#include "simulation.hpp"

#include <gtest/gtest.h>

namespace {

simulated_device cpu(double speed, double on_half = 0) {
    return {.speed = speed, .uses_host_cores = true, .on_half = on_half};
}

double time_of_jobs(std::vector<simulated_device> devices, std::size_t count,
                    const cleat::batch_options& options = {}) {
    simulation run{std::move(devices)};
    run.for_each_of(count, options).wait();
    return run.world->now();
}

TEST(SimulatedCpu, ThatAddsLittleLeavesItsCoresToTheHost) {
    const auto jobs_of_second = [](simulated_device second) {
        return simulation{{{100}, second}}.for_each(2000, {.in_order = false}).statistics()[1].completed;
    };
    EXPECT_LE(jobs_of_second(cpu(2)), 3U);
    EXPECT_GE(jobs_of_second({.speed = 2}), 35U);
    EXPECT_GE(jobs_of_second(cpu(10)), 170U);
}

TEST(SimulatedCpu, ThatSlowsTheGpuByMoreThanItAddsIsLeftOut) {
    const simulated_device gpu{.speed = 270, .jitter = 0.2, .slowed_by_cpu = 1.4};
    const double alone = time_of_jobs({gpu}, 2000);
    EXPECT_LT(time_of_jobs({gpu, cpu(15)}, 2000), 1.015 * alone);
    EXPECT_LT(time_of_jobs({gpu, cpu(200)}, 2000), 0.75 * alone);
}

TEST(SimulatedCpu, KeepsToHalfOfItsCoresWhereAllWouldStarveTheGpu) {
    const simulated_device gpu{.speed = 600, .jitter = 0.1, .slowed_by_cpu = 1.7};
    const cleat::batch_options as_they_come{.in_order = false};
    for (const double speed : {20, 100, 300}) {
        const double expected = 3000 / (600 + 0.7 * speed);
        EXPECT_LT(time_of_jobs({gpu, cpu(speed, 0.7)}, 3000, as_they_come), 1.02 * expected) << speed;
    }
}

TEST(SimulatedCpu, TakesAllCoresWhereThatGainsMore) {
    const simulated_device gpu{.speed = 600, .slowed_by_cpu = 1.05};
    for (const double speed : {300, 900, 9000}) {
        const auto count = static_cast<std::size_t>(3 * speed);
        const double expected = 3 * speed / (600 / 1.05 + speed);
        EXPECT_LT(time_of_jobs({gpu, cpu(speed, 0.5)}, count), 1.1 * expected) << speed;
    }
}

TEST(SimulatedCpu, TakesAllCoresOnceTheGpuIsLost) {
    EXPECT_LT(time_of_jobs({{.speed = 2000, .fails_at = 0.5}, cpu(100, 0.5)}, 2000), 10.5);
}

TEST(SimulatedCpu, AsSlowAsItsDescriptionNeverCostsMoreThanOnePercent) {
    const simulated_device gpu{.speed = 500, .slowed_by_cpu = 1.7, .lanes = 500};
    for (const double on_half : {0.0, 0.5}) {
        for (const double speed : {0.3, 3.0, 30.0}) {
            simulated_device slow = cpu(speed, on_half);
            slow.lanes = speed;
            for (const std::size_t count : {10, 300, 2000}) {
                for (const bool in_order : {true, false}) {
                    const cleat::batch_options options{.in_order = in_order};
                    EXPECT_LE(time_of_jobs({gpu, slow}, count, options),
                              1.01 * time_of_jobs({gpu}, count, options))
                        << count << " jobs, speed " << speed << ", on half " << on_half << ", in order "
                        << in_order;
                }
            }
        }
    }
}

TEST(SimulatedCpu, FarSlowerThanItsDescriptionDoesNotHoldUpASplitRange) {
    const simulated_device gpu{.speed = 1e8, .overhead = 50e-6, .lanes = 250};
    simulated_device slow = cpu(1e4, 0.5);
    slow.lanes = 1;
    simulation alone{{gpu}}, together{{gpu, slow}};
    alone.split(100'000'000).wait();
    EXPECT_GT(together.split(100'000'000).statistics()[1].completed, 0U);
    EXPECT_LE(together.world->now(), 1.001 * alone.world->now());
}

TEST(SimulatedCpu, JoinsALargeGpuOnlyForLaunchesThatCannotFillIt) {
    const auto jobs_of_cpu = [](std::size_t width) {
        simulated_device small = cpu(500, 0.7);
        small.lanes = 64;
        simulation run{{{.speed = 1000, .lanes = 16'000}, small}};
        run.world->launch_width = width;
        return run.for_each_of(1500).statistics()[1].completed;
    };
    EXPECT_GE(jobs_of_cpu(16), 400U);
    EXPECT_EQ(jobs_of_cpu(1'000'000), 0U);
}

TEST(SimulatedCpu, GetsNothingOfAShortBatch) {
    simulation run{{cpu(1), {100}}};
    EXPECT_EQ(run.for_each(30).statistics()[1].completed, 30U);
}

TEST(SimulatedCpu, ThatHasProvedUsefulHelpsWithShortBatchesToo) {
    simulation run{{{1000}, cpu(1000, 0.5)}};
    for (int round = 0; round < 5; ++round) run.for_each_of(200).wait();
    EXPECT_GE(run.for_each_of(30).statistics()[1].completed, 7U);
}

TEST(SimulatedCpu, ThatWasAHindranceIsLeftOutOfLaterBatches) {
    simulation run{{{1000}, cpu(5)}};
    EXPECT_EQ(run.for_each(1000).statistics()[1].completed, 1U);
    EXPECT_EQ(run.for_each(1000).statistics()[1].completed, 0U);
}

TEST(SimulatedCpu, ThatAddsNextToNothingStaysIdleThoughItCanSpareCores) {
    for (const bool is_split : {false, true}) {
        simulation run{{{is_split ? 1e7 : 500}, cpu(is_split ? 1e4 : 4, 0.5)}};
        std::chrono::duration<double> busy{};
        for (int round = 0; round < 8; ++round) {
            const cleat::batch all =
                is_split ? run.split(10'000'000) : run.for_each_of(500, {.overtake = true});
            if (round > 1) busy += all.statistics()[1].busy;
        }
        EXPECT_LT(busy.count(), 0.02 * run.world->now()) << "split " << is_split;
    }
}

TEST(SimulatedCpu, WhoseFirstJobWasSpentCompilingGetsASecond) {
    simulated_device cold = cpu(500, 0.5);
    cold.start_up = 0.4;
    simulation run{{{500}, cold}};
    run.for_each_of(1000, {.in_order = false}).wait();
    EXPECT_GE(run.for_each_of(1000, {.in_order = false}).statistics()[1].completed, 250U);
}

TEST(SimulatedCpu, ThatWasLeftOutIsTriedAgain) {
    simulated_device recovering = cpu(3);
    recovering.changes_at = 2;
    recovering.later_speed = 100;
    simulation run{{{100}, recovering}};
    EXPECT_GE(run.for_each_of(10'000, {.in_order = false}).statistics()[1].completed, 1000U);
}

TEST(Cpu, TheQueueOfAJobOnHalfOfItsCoresCanBeAdoptedAndKept) {
    auto member = cleat::detail::scheduling::open_member(cleat::find_device("cpu"), {}, {}, true, {});
    if (member.sparing_slots.empty()) GTEST_SKIP() << "the CPU cannot be divided";
    const cleat::worker on = std::exchange(member.sparing_slots, {}).front();
    const cleat::queue adopted{on.context(), cleat::retain(on.queue().native())};
    const auto kept = adopted.upload(std::vector{1, 2});
    member = {};
    EXPECT_EQ(adopted.download(kept).get(), (std::vector{1, 2}));
}

TEST(Cpu, RunsOneBuildOnHalfOfItsCoresAndOnAll) {
    namespace scheduling = cleat::detail::scheduling;
    const cleat::device whole = cleat::find_device("cpu");
    const auto units = whole.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
    const bool is_divisible = whole.info<cl_uint>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES) > 1;

    const auto opened = scheduling::open_pool({whole}, {}, {});
    EXPECT_FALSE(opened->members[0].profile.can_spare_cores) << "there is no other device to spare them for";
    const scheduling::pool_member& member = opened->members[0] =
        scheduling::open_member(whole, {}, {}, true, {});
    const auto devices = cleat::detail::wrap<cleat::scheduler>(
        std::make_shared<cleat::detail::scheduler_state>(opened, cleat::context_options{}));
    ASSERT_EQ(member.profile.can_spare_cores, is_divisible);

    const auto units_of = [](const cleat::worker& on) {
        cl_device_id raw = nullptr;
        clGetCommandQueueInfo(on.queue().native(), CL_QUEUE_DEVICE, sizeof(cl_device_id),
                              static_cast<void*>(&raw), nullptr);
        return cleat::device{cleat::retain(raw)}.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
    };
    // The second build comes from the cache.
    for (int build = 0; build < 2; ++build) {
        const churn compute{devices, 16, 8};
        for (const auto* slots : {&member.sparing_slots, &member.slots}) {
            for (const cleat::worker& on : *slots) {
                EXPECT_EQ(on.context().device(), whole);
                EXPECT_EQ(units_of(on), slots == &member.slots ? units : units / 2);
                EXPECT_EQ(compute(on, {0, 64}).get().back(), compute.expected(63));
                EXPECT_EQ(opened->take_widest_launch(on), 64U);
            }
        }
    }
}

}  // namespace
