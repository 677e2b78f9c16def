// Where jobs go that say what they use, on a virtual clock.
#include <gtest/gtest.h>

#include <numeric>

#include "simulation.hpp"

namespace {

/// Each job has an array of its own, which stays where the job last ran. A job is 100 elements.
class placed_jobs {
public:
    placed_jobs(const std::vector<simulated_device>& devices, std::vector<std::size_t> places,
                double move_time)
        : devices_(devices), run_(devices), places_(std::move(places)), move_time_(move_time) {
        while (data_.size() < places_.size()) data_.emplace_back(1);
        run_.world->distance = [this](std::size_t device, const cleat::job_uses& uses) {
            const auto found = std::find(data_.begin(), data_.end(), array_of(uses.front()));
            return places_[found - data_.begin()] == device ? 0 : move_time_;
        };
    }

    /// Returns how long the batch took.
    double run_batch(const cleat::batch_options& options = {}) {
        std::vector<std::size_t> jobs(places_.size());
        std::iota(jobs.begin(), jobs.end(), 0);
        const auto uses = [this](std::size_t job) { return cleat::job_uses{cleat::writes(data_[job])}; };
        const auto work = [this](const cleat::worker& on, std::size_t job) {
            const bool moves = std::exchange(places_[job], on.index()) != on.index();
            moved += moves ? 1 : 0;
            const double elements = 100 + (moves ? move_time_ * devices_[on.index()].speed : 0);
            return run_.world->compute(on, {0, static_cast<std::size_t>(elements)});
        };
        const double start = run_.world->now();
        last = run_.finish(run_.devices.for_each(jobs, cleat::with_uses(uses, work), options));
        last.wait();
        return run_.world->now() - start;
    }

    std::size_t moved = 0;
    cleat::batch last;

private:
    std::vector<simulated_device> devices_;
    simulation run_;
    std::vector<std::size_t> places_;
    double move_time_;
    std::vector<cleat::array<int>> data_;
};

/// So many jobs on each device in turn.
std::vector<std::size_t> spread(std::initializer_list<std::size_t> counts) {
    std::vector<std::size_t> places;
    std::size_t device = 0;
    for (const std::size_t count : counts) places.insert(places.end(), count, device++);
    return places;
}

// A job takes it a second.
constexpr simulated_device usual{.speed = 100};

TEST(SimulatedData, JobsStayWithTheirDataFromBatchToBatch) {
    for (const std::size_t each : {1, 2, 10}) {
        placed_jobs jobs{{usual, usual, usual}, spread({each, each, each}), 0.5};
        for (int batch = 0; batch < 5; ++batch)
            EXPECT_NEAR(jobs.run_batch(), static_cast<double>(each), 0.01);
        EXPECT_EQ(jobs.moved, 0U);
    }
}

TEST(SimulatedData, DataMovesToAnIdleDeviceIfThatPays) {
    placed_jobs jobs{{usual, usual}, spread({40, 0}), 0.1};
    EXPECT_LT(jobs.run_batch(), 22.5);
    EXPECT_NEAR(static_cast<double>(jobs.moved), 19, 1);
    EXPECT_LT(jobs.run_batch(), 21.5);
    EXPECT_LE(jobs.moved, 21U);
}

TEST(SimulatedData, DataStaysIfMovingItTakesLongerThanWaiting) {
    placed_jobs jobs{{usual, usual}, spread({0, 20}), 30};
    EXPECT_NEAR(jobs.run_batch(), 20, 0.01);
    EXPECT_EQ(jobs.moved, 0U);
}

TEST(SimulatedData, ASlowDeviceKeepsAJobOnlyIfTheMoveIsSlowerStill) {
    const simulated_device slow{.speed = 5};
    placed_jobs cheap{{usual, slow}, spread({10, 10}), 0.1};
    EXPECT_LT(cheap.run_batch(), 21);
    EXPECT_EQ(cheap.moved, 9U);

    placed_jobs dear{{usual, slow}, spread({10, 3}), 100};
    dear.run_batch();
    EXPECT_EQ(dear.moved, 0U);
}

TEST(SimulatedData, ACpuBesideAGpuIsTriedOnlyForDataWorthIt) {
    const simulated_device gpu{.speed = 1e5, .lanes = 16384},
        cpu{.speed = 1e4, .uses_host_cores = true, .lanes = 64};
    placed_jobs large{{gpu, cpu}, spread({2, 2}), 0.5};
    large.run_batch();
    EXPECT_EQ(large.moved, 0U);

    placed_jobs small{{gpu, cpu}, spread({2, 2}), 1e-4};
    small.run_batch();
    EXPECT_EQ(small.moved, 2U);
}

TEST(SimulatedData, TheJobsOfALostDeviceGoToOthers) {
    placed_jobs jobs{{usual, {.speed = 100, .fails_at = 2.5}}, spread({10, 10}), 100};
    jobs.run_batch();
    EXPECT_EQ(jobs.last.statistics()[0].completed, 18U);
}

TEST(SimulatedData, AJobThatWritesIsNeverOvertaken) {
    placed_jobs jobs{{usual, {.speed = 1}}, spread({3, 1}), 0.1};
    jobs.run_batch({.overtake = true});
    EXPECT_EQ(jobs.last.statistics()[1].completed, 1U);
    EXPECT_EQ(jobs.moved, 0U);
}

TEST(SimulatedData, RandomBatchesAllEnd) {
    std::mt19937 random{1};
    for (int round = 0; round < 200; ++round) {
        std::vector<simulated_device> devices(1 + (random() % 4));
        for (simulated_device& one : devices) {
            one = {
                .speed = std::pow(10.0, random() % 4), .jitter = 0.3, .uses_host_cores = random() % 3 == 0};
            if (&one != &devices.front() && random() % 4 == 0)
                one.fails_at = static_cast<double>(random() % 20);
        }
        std::vector<std::size_t> places(random() % 30);
        for (std::size_t& place : places) place = random() % (devices.size() + 1);
        placed_jobs jobs{devices, places, std::pow(10.0, static_cast<double>(random() % 7) - 5)};
        jobs.run_batch({.max_in_flight = random() % 8, .overtake = random() % 2 == 0});
        EXPECT_TRUE(jobs.last.undone().empty());
    }
}

}  // namespace
