#include "check/process/watch_budget.hpp"

#include <dlfcn.h>

#include <bit>

#include "platform/modules.hpp"

namespace cleat::intercept {
namespace {

constexpr std::uint64_t times_always_watched = 3;
constexpr model::Time refill_ns_per_step = 400'000;
/// Whatever the pool holds, so that finding a prompt touch does not depend on the machine's speed.
constexpr std::int64_t assured_steps = 500;
constexpr std::int64_t assured_later_steps = 200;
constexpr std::int64_t usual_steps = 14'000;
/// A correct program goes on to wait for a transfer, but never comes back to a mapping.
constexpr std::int64_t steps_after_unmap = 3'000;
constexpr std::int64_t sampled_traps = 200;
constexpr std::int64_t without_limit = std::numeric_limits<std::int64_t>::max();

/// ThreadSanitizer's runtime cannot be interrupted at any instruction.
bool can_step() {
    static const bool has_thread_sanitizer = [] {
        const bool is_found = platform::real_dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
        dlerror();
        return is_found;
    }();
    return !has_thread_sanitizer;
}

[[gnu::constructor]] void learn_at_start() { can_step(); }

}  // namespace

std::optional<platform::page_watch::Effort> WatchBudget::grant(model::SiteId site, model::Watching what,
                                                               model::Time now) {
    using enum model::Watching;
    const std::int64_t wanted = !can_step() ? 0 : what == ended_mapping ? steps_after_unmap : usual_steps;
    // A key makes a page writable, and a mapping may be of the program's read-only memory.
    if (watches_all_ && what == pending_mapping) return {{.steps = 5 * wanted}};
    if (watches_all_ && !platform::page_watch::has_keys())
        return {{.steps = 5 * wanted, .traps = without_limit, .keys_shared_pages = true}};

    const std::optional<std::int64_t> steps = sampled_steps(site, wanted, now);
    // A key can be lost to busy neighbours, and then nothing may be missed that the default finds.
    if (watches_all_)
        return {{.steps = steps.value_or(0), .traps = without_limit, .keys_shared_pages = true}};
    if (!steps) return std::nullopt;
    return {{.steps = *steps, .traps = what == destination || what == stale ? sampled_traps : 0}};
}

std::optional<std::int64_t> WatchBudget::sampled_steps(model::SiteId site, std::int64_t wanted,
                                                       model::Time now) {
    const std::uint64_t time = ++times_[site];
    const bool is_early = time <= times_always_watched;
    if (!is_early && !std::has_single_bit(time)) return std::nullopt;
    const auto refill = static_cast<std::int64_t>((now - filled_at_) / refill_ns_per_step);
    filled_at_ += refill * refill_ns_per_step;
    pool_ = std::min(pool_ + refill, full_pool);
    const std::int64_t steps =
        std::min(wanted, std::max(pool_, is_early ? assured_steps : assured_later_steps) / step_price_);
    pool_ -= steps * step_price_;
    return steps;
}

}  // namespace cleat::intercept
