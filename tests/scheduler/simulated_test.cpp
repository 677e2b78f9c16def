#include "simulation.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace {

struct scenario {
    const char* name;
    /// Speeds are in jobs. A split range has `elements_per_job` times as many elements.
    std::vector<simulated_device> devices;
};

constexpr std::size_t job_count = 1000;
constexpr std::size_t elements_per_job = 1000;

std::vector<simulated_device> for_range(std::vector<simulated_device> devices) {
    for (simulated_device& each : devices) {
        each.speed *= elements_per_job;
        each.later_speed *= elements_per_job;
        each.overhead = 100e-6;
    }
    return devices;
}

const scenario scenarios[] = {
    {"OneToOne", {{100}, {100}}},
    {"OneToThree", {{50}, {150}}},
    {"OneToFifty", {{4}, {200}}},
    {"FiftyToOne", {{200}, {4}}},
    {"OneSlowsTenfold", {{100}, {.speed = 100, .changes_at = 2.5, .later_speed = 10}}},
    {"TheFasterSlowsTenfold", {{50}, {.speed = 150, .changes_at = 2.5, .later_speed = 15}}},
    {"OneSpeedsUpTenfold", {{100}, {.speed = 10, .changes_at = 2.5, .later_speed = 100}}},
    {"OneStartsLate", {{100}, {.speed = 100, .start_up = 0.2}}},
    {"OneFails", {{100}, {.speed = 100, .fails_at = 2.5}}},
    {"GpuWithAThirdFromACpu", {{150}, {.speed = 50, .uses_host_cores = true}}},
    {"GpuSlowsTenfoldBesideACpu",
     {{.speed = 150, .changes_at = 2.5, .later_speed = 15}, {.speed = 50, .uses_host_cores = true}}},
    {"GpuWithAThirdFromADividedCpu", {{150}, {.speed = 50, .uses_host_cores = true, .on_half = 0.5}}},
    {"FiveUneven", {{.speed = 90, .jitter = 0.3}, {.speed = 60, .jitter = 0.3}, {30}, {15}, {5}}},
};

class Efficiency : public testing::TestWithParam<scenario> {
protected:
    static void expect_efficient(const char* kind, double efficiency) {
        std::printf("%s, %s: %.3f\n", GetParam().name, kind, efficiency);
        EXPECT_GE(efficiency, 0.95) << kind;
        EXPECT_LE(efficiency, 1.01) << kind;
    }
};

TEST_P(Efficiency, OfAStream) {
    for (const bool in_order : {true, false}) {
        simulation run{GetParam().devices};
        run.for_each(job_count, {.in_order = in_order}).wait();
        expect_efficient(in_order ? "in order" : "as they come", run.efficiency(job_count));
    }
}

TEST_P(Efficiency, OfASplitRange) {
    simulation run{for_range(GetParam().devices)};
    run.split(job_count * elements_per_job).wait();
    expect_efficient("split", run.efficiency(job_count * elements_per_job));
}

INSTANTIATE_TEST_SUITE_P(Simulated, Efficiency, testing::ValuesIn(scenarios),
                         [](const auto& chosen) { return chosen.param.name; });

double stream_time(std::vector<simulated_device> devices, std::size_t count,
                   const cleat::batch_options& options) {
    simulation run{std::move(devices)};
    run.for_each(count, options).wait();
    return run.world->now();
}

TEST(Simulated, WithOvertakingASlowDeviceCostsNextToNothing) {
    for (const double slow : {30.0, 2.0, 0.1, 0.001}) {
        for (const std::size_t count : {2, 10, 300}) {
            for (const bool in_order : {true, false}) {
                const cleat::batch_options options{.in_order = in_order, .overtake = true};
                EXPECT_LE(stream_time({{100}, {slow}}, count, options),
                          1.005 * stream_time({{100}}, count, options))
                    << count << " jobs, speed " << slow << ", in order " << in_order;
            }
        }
    }
}

TEST(Simulated, ASlowDeviceGetsNoJobThatWouldHoldUpTheEnd) {
    for (std::size_t count = 60; count < 200; count += 7) {
        EXPECT_LE(stream_time({{100}, {2}}, count, {}), stream_time({{100}}, count, {})) << count << " jobs";
    }
}

TEST(Simulated, ASlowDeviceDoesNotHoldUpASplitRange) {
    for (const double slow : {3e5, 2e4, 1e3}) {
        simulation alone{{{.speed = 1e6, .overhead = 50e-6}}};
        simulation together{{{.speed = 1e6, .overhead = 50e-6}, {.speed = slow, .overhead = 50e-6}}};
        alone.split(1'000'000).wait();
        together.split(1'000'000).wait();
        EXPECT_LE(together.world->now(), 1.001 * alone.world->now()) << "speed " << slow;
    }
}

TEST(Simulated, OvertakenJobsDoNotPileUpOverBatches) {
    simulation run{{{100}, {0.1}}};
    for (int round = 0; round < 20; ++round) run.for_each(5, {.overtake = true}).wait();
    while (run.world->step()) {
    }
    EXPECT_LT(run.world->now(), 11) << "the slow device should have had one job, of 10 s";
}

TEST(Simulated, StatisticsAddUp) {
    simulation run{{{100}, {.speed = 100, .fails_at = 1.005}}};
    const auto devices = run.for_each(400).statistics();
    EXPECT_EQ(devices[0].completed, 300U);
    EXPECT_EQ(devices[1].completed, 100U);
    EXPECT_EQ(devices[0].wasted, 0U);
    EXPECT_EQ(devices[1].wasted, 2U);
    EXPECT_NEAR(std::chrono::duration<double>{devices[0].busy}.count(), 3, 0.01);
    EXPECT_EQ(devices[0].failure, "");
    EXPECT_TRUE(devices[1].failure.starts_with("unplugged"));
}

TEST(Simulated, LaterBatchesLeaveALostDeviceAlone) {
    simulation run{{{100}, {.speed = 100, .fails_at = 0.1}}};
    run.for_each(100).wait();
    const auto later = run.for_each(100).statistics();
    EXPECT_EQ(later[0].completed, 100U);
    EXPECT_EQ(later[1].wasted, 0U);
    EXPECT_TRUE(later[1].failure.starts_with("unplugged"));
}

TEST(Simulated, LaterBatchesFailAtOnceIfEveryDeviceIsLost) {
    simulation run{{{.speed = 100, .fails_at = 0.1}}};
    EXPECT_THROW(run.for_each(100).wait(), cleat::error);
    const cleat::batch later = run.split(10);
    EXPECT_THROW(later.wait(), cleat::error);
    EXPECT_EQ(later.undone(), (std::vector<cleat::interval>{{0, 10}}));
}

TEST(Simulated, WithNoDeviceLeftTheErrorListsWhatIsUndone) {
    // Job 1 stays on the second device until that fails.
    simulation run{{{.speed = 1, .fails_at = 4.5}, {.speed = 0.1, .fails_at = 6}}};
    const cleat::batch failed = run.for_each(1000, {.in_order = false});
    EXPECT_EQ(failed.undone(), (std::vector<cleat::interval>{{1, 2}, {5, SIZE_MAX}}));
    try {
        failed.wait();
        FAIL();
    } catch (const cleat::error& problem) {
        const std::string message = problem.what();
        EXPECT_EQ(problem.kind(), cleat::errc::no_device);
        EXPECT_NE(message.find("these jobs are undone: 1, 5 onwards;"), message.npos) << message;
        EXPECT_NE(message.find("device 1 failed with: unplugged"), message.npos) << message;
    }
}

TEST(Simulated, EveryElementIsDeliveredOnceOrListedAsUndone) {
    for (unsigned seed = 0; seed < 300; ++seed) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        std::mt19937 random{seed};
        const auto below = [&](std::size_t bound) { return random() % bound; };
        const auto about = [&](double middle) {
            return middle * std::pow(10, std::uniform_real_distribution{-1.5, 1.5}(random));
        };

        std::vector<simulated_device> devices(1 + below(4));
        bool one_survives = false;
        for (simulated_device& each : devices) {
            each = {about(100), about(0.2), about(100), below(2) ? never : about(0.2), about(1e-4)};
            each.jitter = 0.9;
            each.uses_host_cores = below(2);
            each.on_half = each.uses_host_cores && below(2) ? 0.6 : 0;
            each.lanes = about(1);
            one_survives = one_survives || each.fails_at == never;
        }
        const cleat::batch_options options{below(2) == 0, below(12), below(2) == 0};
        const std::size_t count = below(80), grain = 1 + below(4), max_piece = grain + below(30);
        const bool is_stream = below(2);

        simulation run{devices, seed};
        const cleat::batch ended =
            is_stream ? run.for_each(count, options) : run.split({count, grain, max_piece}, options);
        std::vector<cleat::interval> parts = run.delivered;
        const auto by_begin = [](cleat::interval left, cleat::interval right) {
            return left.begin < right.begin;
        };
        ASSERT_TRUE(!options.in_order || std::is_sorted(parts.begin(), parts.end(), by_begin));
        ASSERT_TRUE(options.max_in_flight == 0 || run.most_in_flight <= options.max_in_flight);
        for (const cleat::interval piece : parts) {
            ASSERT_TRUE(is_stream || (piece.begin % grain == 0 && piece.size() <= max_piece));
        }

        const std::vector<cleat::interval> undone = ended.undone();
        if (undone.empty()) {
            ended.wait();
        } else {
            ASSERT_FALSE(one_survives);
            ASSERT_THROW(ended.wait(), cleat::error);
        }
        parts.insert(parts.end(), undone.begin(), undone.end());
        std::sort(parts.begin(), parts.end(), by_begin);
        std::size_t covered = 0;
        for (const cleat::interval part : parts) ASSERT_EQ(std::exchange(covered, part.end), part.begin);
        ASSERT_TRUE(covered == count || covered == SIZE_MAX);
    }
}

}  // namespace
