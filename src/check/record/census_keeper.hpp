#pragma once

#include "check/model/types.hpp"
#include "protocol/census.hpp"

namespace cleat::rules {

/// Keeps one site's record of protocol/census.hpp.
class CensusKeeper {
public:
    using Levels = std::array<std::uint64_t, 2>;  ///< By Census::Measure.

    /// How far things have got at a creation.
    struct Moment {
        std::uint64_t work = 0;      ///< Since the site's previous creation.
        std::uint64_t commands = 0;  ///< The process's so far.
        std::uint64_t results = 0;   ///< Its launches and downloads so far.
    };

    explicit CensusKeeper(protocol::Census& record) : record_{&record} {}

    /// `now` is asked for the time only where that is needed.
    template <class Now>
    void created(const Levels& live, const Moment& moment, const Now& now) {
        work_ += moment.work;
        while (work_ >> shift_ >= record_->stretches.size()) join_stretches();
        protocol::Census::Stretch& stretch = record_->stretches[work_ >> shift_];
        if (stretch.began == 0) begin(stretch, live, now());
        for (std::size_t measure = 0; measure < live.size(); ++measure) {
            const std::uint64_t level = live[measure];
            protocol::Census::Levels& levels = stretch.of[measure];
            levels.floor = std::min(levels.floor, level);
            levels.peak = std::max(levels.peak, level);
            record_->course[measure].live = record_->course[measure].after_creation = level;
            if (level > heights_[measure].level) rose(measure, levels, moment, now());
            // A spike must not hide the growth that comes after it.
            if (level > heights_[measure].level || level < heights_[measure].level / 2)
                heights_[measure].level = level;
        }
    }

    void released(const Levels& live) {
        for (std::size_t measure = 0; measure < live.size(); ++measure)
            record_->course[measure].live = live[measure];
    }

    void kept_by(model::SiteId retain) { record_->retain = retain; }

private:
    struct Height {
        std::uint64_t level = 0;
        std::uint64_t work = 0;
    };

    void rose(std::size_t measure, protocol::Census::Levels& levels, const Moment& moment, model::Time now);
    void begin(protocol::Census::Stretch& stretch, const Levels& live, model::Time now);
    void join_stretches();

    protocol::Census* record_;
    std::uint64_t work_ = 0;
    unsigned shift_ = 0;  ///< A stretch covers 2 to this power.
    std::array<Height, 2> heights_{};
    std::uint64_t results_at_rise_ = 0;
    model::Time latest_spell_ = 0;
};

}  // namespace cleat::rules
