// Which courses of a site's objects count as growth, on simulated services.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <deque>
#include <random>
#include <set>

#include "check/record/census_keeper.hpp"
#include "report/growth/trend.hpp"

namespace cleat::test {
namespace {

/// One call site of a service whose rounds take two commands and a millisecond each.
class SimulatedSite {
public:
    explicit SimulatedSite(unsigned seed) : random_(seed) {}

    void make(std::size_t count = 1, std::uint64_t bytes = 1024) {
        for (std::size_t i = 0; i < count; ++i) {
            if (latest_round_ == 0) latest_round_ = round;
            sizes_.push_back(bytes);
            live_ = {sizes_.size(), live_[1] + bytes};
            keeper_.created(live_, {2 * (round - std::exchange(latest_round_, round)), 2 * round, round},
                            [&] { return now(); });
        }
    }
    void keep(std::size_t count) {
        for (; sizes_.size() > count; sizes_.pop_front()) live_ = {live_[0] - 1, live_[1] - sizes_.front()};
        keeper_.released(live_);
    }
    std::size_t live() const { return sizes_.size(); }
    std::size_t below(std::size_t limit) { return random_() % limit; }
    bool every(std::size_t period) const { return round % period == 0; }

    std::optional<report::Growth> judge(bool has_exited = false, protocol::Time idle = 0) const {
        return growth_of(report::Population::copy_of(census_), {now() + idle, 2 * round, has_exited});
    }

    bool has_levelled_off() const {
        return report::has_levelled_off(report::Population::copy_of(census_), {now(), 2 * round});
    }

    std::size_t round = 0;
    std::size_t rounds = 0;
    std::set<std::size_t> keys;

private:
    protocol::Time now() const { return (round + 1) * 1'000'000; }

    std::mt19937 random_;
    protocol::Census census_{};
    rules::CensusKeeper keeper_{census_};
    rules::CensusKeeper::Levels live_{};
    std::deque<std::uint64_t> sizes_;
    std::size_t latest_round_ = 0;
};

using Habit = void (*)(SimulatedSite&);
using Habits = std::initializer_list<std::pair<const char*, Habit>>;
constexpr unsigned simulations = 10;

SimulatedSite& simulate(std::optional<SimulatedSite>& place, Habit habit, unsigned seed) {
    SimulatedSite& site = place.emplace(seed);
    site.rounds = 5000 + site.below(3000);
    while (++site.round < site.rounds) habit(site);
    return site;
}

unsigned times_reported(Habit habit) {
    unsigned times = 0;
    std::optional<SimulatedSite> site;
    for (unsigned seed = 0; seed < simulations; ++seed) times += simulate(site, habit, seed).judge() ? 1 : 0;
    return times;
}

void replace_only(SimulatedSite& s, std::uint64_t bytes) {
    s.keep(0);
    s.make(1, bytes);
}

// clang-format off
TEST(Trend, GrowthOfEveryShapeIsFound) {
    for (const auto& [name, habit] : Habits{
             {"each round", [](auto& s) { s.make(); }},
             {"seldom", [](auto& s) { s.make(s.every(200)); }},
             {"by chance", [](auto& s) { s.make(s.below(20) == 0); }},
             {"in stairs", [](auto& s) { s.make(s.every(500) ? 0 : 50); }},
             {"in five stairs", [](auto& s) { s.make(s.every(s.rounds / 5 - 9) ? 0 : 20); }},
             {"in bursts", [](auto& s) { s.make(s.round % 800 < 100); }},
             {"ever faster", [](auto& s) { s.make(s.below(8000) < s.round); }},
             {"as a root", [](auto& s) { s.make(s.live() * s.live() < 20 * s.round); }},
             {"late", [](auto& s) { s.make(s.round > s.rounds * 3 / 4); }},
             {"late, beside a window", [](auto& s) { s.make(); s.keep(s.round < s.rounds * 3 / 4 ? 64 : 9999); }},
             {"after a large set-up", [](auto& s) { s.make(s.round == 1 ? 5000 : s.every(10)); }},
             {"after a spike", [](auto& s) { s.make(s.round == 1 ? 3000 : s.every(10)); if (s.round == 2) s.keep(0); }},
             {"beside a window", [](auto& s) { s.make(); s.keep(64 + (s.round / 10)); }},
             {"beside a varying window", [](auto& s) { s.make(); s.keep(40 + s.below(40) + (s.round / 20)); }},
             {"left by small batches", [](auto& s) { s.make(); if (s.every(100)) s.keep(s.round / 50); }},
             {"left by large batches", [](auto& s) { s.make(); if (s.every(1000)) s.keep(s.round / 10); }},
             {"one ever larger buffer", [](auto& s) { if (s.every(10)) replace_only(s, 16 * s.round); }},
             {"one doubling buffer", [](auto& s) { if (std::has_single_bit(s.round)) replace_only(s, 64 * s.round); }},
             {"a window of ever larger buffers", [](auto& s) { s.keep(63); s.make(1, s.round); }}}) {
        EXPECT_EQ(times_reported(habit), simulations) << name;
    }
}

TEST(Trend, NothingBoundedIsReported) {
    for (const auto& [name, habit] : Habits{
             {"a pool", [](auto& s) { s.make(s.round == 1 ? 2000 : 0); }},
             {"two pools", [](auto& s) { s.make(s.round == 1 || s.round == s.rounds * 2 / 3 ? 500 : 0); }},
             {"a pool that meets peaks", [](auto& s) { const auto load = static_cast<std::size_t>(-8 * std::log((static_cast<double>(s.below(1'000'000)) + 1) / 1e6)); if (load > s.live()) s.make(load - s.live()); }},
             {"a window", [](auto& s) { s.keep(63); s.make(); }},
             {"a long window", [](auto& s) { s.keep(s.rounds * 9 / 10); s.make(); }},
             {"a varying window", [](auto& s) { s.make(); s.keep(100 + s.below(200)); }},
             {"a cache of any sizes", [](auto& s) { s.keep(200); s.make(1, s.below(100'000)); }},
             {"a cache that fills ever more slowly", [](auto& s) { s.make(s.keys.insert(s.below(2000)).second); }},
             {"a cache of ever rarer keys", [](auto& s) { s.make(s.keys.insert(static_cast<std::size_t>(std::pow(2000, static_cast<double>(s.below(1'000'000)) / 1e6))).second); }},
             {"a cache that has just filled", [](auto& s) { s.keep((s.rounds * 4 / 5) - (s.every(40) ? s.below(30) : 0)); s.make(); }},
             {"a cache that is emptied when full", [](auto& s) { s.make(); if (s.live() == 3000) s.keep(0); }},
             {"a cache that is halved when full", [](auto& s) { s.make(); if (s.live() == 1000) s.keep(500); }},
             {"a warm-up that has just ended", [](auto& s) { s.make(s.round + 50 < s.rounds); }},
             {"a slow warm-up", [](auto& s) { s.make(s.every(100) && s.round + 300 < s.rounds); }},
             {"a warm-up in stairs", [](auto& s) { s.make(s.every(400) && s.round < s.rounds * 3 / 4 ? 30 : 0); }},
             {"batches", [](auto& s) { s.make(); if (s.every(700)) s.keep(0); }},
             {"batches of any size", [](auto& s) { s.make(); if (s.below(300) == 0) s.keep(0); }},
             {"sessions that come and go", [](auto& s) { s.make(s.below(2)); if (s.below(200) < s.live()) s.keep(s.live() - 1); }},
             {"a buffer for the largest request", [](auto& s) { const auto size = s.below(1'000'000); if (s.keys.empty() || size > *s.keys.rbegin()) replace_only(s, *s.keys.insert(size).first); }},
             {"a buffer that has stopped doubling", [](auto& s) { if (std::has_single_bit(s.round) && s.round <= 1024) replace_only(s, 64 * s.round); }}}) {
        EXPECT_EQ(times_reported(habit), 0) << name;
    }
}
// clang-format on

TEST(Trend, GivesTheCountTheBytesAndTheRate) {
    std::optional<SimulatedSite> place;
    const SimulatedSite& site = simulate(place, [](auto& s) { s.make(s.every(10)); }, 0);
    const report::Growth growth = site.judge().value();
    EXPECT_EQ(growth.objects, site.live());
    EXPECT_EQ(growth.bytes, 1024 * site.live());
    EXPECT_NEAR(growth.objects_per_second, 100, 1);
    EXPECT_NEAR(growth.bytes_per_second, 102'400, 1024);
}

TEST(Trend, AFewCommandsDoNotEndGrowthThatHasLastedLong) {
    SimulatedSite site{0};
    while (++site.round < 60'000) site.make();
    site.round += 1000;
    EXPECT_TRUE(site.judge());
    site.round += 4000;
    EXPECT_FALSE(site.judge());
}

TEST(Trend, AnIdleServiceGrowsOnlyIfItHasDoneMoreThanWarmUp) {
    constexpr protocol::Time idle = 12'000'000'000;
    SimulatedSite site{0};
    while (++site.round < 100) site.make();
    EXPECT_TRUE(site.judge());
    EXPECT_FALSE(site.judge(false, idle));
    while (++site.round < 1000) site.make();
    EXPECT_TRUE(site.judge(false, idle));
}

TEST(Trend, ACacheThatStillGetsAFewNewKeysHasLevelledOff) {
    std::optional<SimulatedSite> place;
    for (unsigned seed = 0; seed < simulations; ++seed) {
        const Habit caches = [](auto& s) { s.make(s.keys.insert(s.below(2000)).second); };
        EXPECT_TRUE(simulate(place, caches, seed).has_levelled_off());
        EXPECT_FALSE(simulate(place, [](auto& s) { s.make(s.below(10) == 0); }, seed).has_levelled_off());
    }
}

TEST(Trend, AfterAnExitOnlyWhatWasReleasedCounts) {
    std::optional<SimulatedSite> place;
    SimulatedSite& site = simulate(place, [](auto& s) { s.make(); }, 0);
    const std::size_t made = site.live();
    EXPECT_FALSE(site.judge(true)) << "that is a leak";
    site.keep(0);
    EXPECT_EQ(site.judge(true).value().objects, made);
    EXPECT_FALSE(site.judge(false)) << "a running program that has released them does not grow";
}

}  // namespace
}  // namespace cleat::test
