#pragma once

#include <tsl/robin_map.h>

#include "check/model/host.hpp"
#include "platform/page_watch.hpp"
#include "protocol/options.hpp"

namespace cleat::intercept {

/// Decides which memory is watched, and for how long. A step takes a few microseconds, so by default a call
/// site is watched its first times and then ever more seldom, and all watches draw on one pool of steps.
class WatchBudget {
public:
    /// Under `cleat mend` a watch repairs nothing, and only tells what was repaired. So it gets fewer steps.
    explicit WatchBudget(const protocol::Options& options)
        : watches_all_{options.guard_host}, step_price_{options.mend ? 8 : 1} {}

    std::optional<platform::page_watch::Effort> grant(model::SiteId site, model::Watching what,
                                                      model::Time now);
    void refund(std::int64_t steps) { pool_ += steps * step_price_; }

private:
    static constexpr std::int64_t full_pool = 16'000;

    /// None if this time is not in the site's sample.
    std::optional<std::int64_t> sampled_steps(model::SiteId site, std::int64_t wanted, model::Time now);

    bool watches_all_;
    std::int64_t step_price_;
    tsl::robin_map<model::SiteId, std::uint64_t, model::Scatter> times_;
    std::int64_t pool_ = full_pool;
    model::Time filled_at_ = 0;
};

}  // namespace cleat::intercept
