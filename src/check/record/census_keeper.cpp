#include "check/record/census_keeper.hpp"

namespace cleat::rules {
namespace {

using protocol::Census;

constexpr model::Time spell_ns = 100'000'000;

Census::Stretch joined(const Census::Stretch& first, const Census::Stretch& second) {
    if (first.began == 0 || second.began == 0) return first.began == 0 ? second : first;
    Census::Stretch both{first.began};
    for (std::size_t measure = 0; measure < both.of.size(); ++measure) {
        const Census::Levels& a = first.of[measure];
        const Census::Levels& b = second.of[measure];
        both.of[measure] = {std::min(a.floor, b.floor), std::max(a.peak, b.peak), a.rises + b.rises,
                            std::max(a.longest_pause, b.longest_pause)};
    }
    return both;
}

/// Keeps the record's version odd, so that the command takes no copy of half a change.
class Changing {
public:
    explicit Changing(Census& record) : record_{record} {
        ++record_.version;
        // Otherwise the command might see the change before the odd version.
        std::atomic_thread_fence(std::memory_order_release);
    }
    Changing(const Changing&) = delete;
    Changing& operator=(const Changing&) = delete;
    ~Changing() { ++record_.version; }

private:
    Census& record_;
};

}  // namespace

void CensusKeeper::begin(Census::Stretch& stretch, const Levels& live, model::Time now) {
    const Changing changing{*record_};
    for (std::size_t measure = 0; measure < live.size(); ++measure)
        stretch.of[measure] = {live[measure], live[measure]};
    stretch.began = now;
}

void CensusKeeper::rose(std::size_t measure, Census::Levels& levels, const Moment& moment, model::Time now) {
    Census::Course& course = record_->course[measure];
    if (std::exchange(heights_[measure].work, work_) != work_ && course.time_of_rise != 0) {
        ++levels.rises;
        levels.longest_pause = std::max(levels.longest_pause, moment.commands - course.commands_at_rise);
    }
    course.commands_at_rise = moment.commands;
    course.time_of_rise = now;
    if (std::exchange(results_at_rise_, moment.results) != moment.results) ++record_->rises_amid_work;
    if (now - latest_spell_ < spell_ns) return;
    latest_spell_ = now;
    ++record_->spells;
}

void CensusKeeper::join_stretches() {
    auto& stretches = record_->stretches;
    const Changing changing{*record_};
    for (std::size_t place = 0; place < stretches.size(); ++place) {
        stretches[place] = 2 * place < stretches.size()
                               ? joined(stretches[2 * place], stretches[(2 * place) + 1])
                               : Census::Stretch{};
    }
    ++shift_;
}

}  // namespace cleat::rules
