// The policy for jobs that say what they use. A job's *home* is a device that lacks least of its data.
// Another device gets it only if it would end it sooner, with the time for moving the data.
#include "policy.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::detail::scheduling {

/// A ready job, and what each device would spend on moves beyond what its home would.
struct policy::offer {
    interval piece;
    seconds moves_at_home;
    std::vector<seconds> extra;

    bool is_at_home_on(std::size_t device) const { return extra[device] == 0; }
};

std::vector<policy::offer> policy::weigh_ready_jobs(const std::vector<member*>& free) const {
    // An untried CPU may be far slower than the others, so it has to save them more than a little.
    constexpr seconds least_saving_of_untried_cpu = 1e-3;
    const bool has_choice = has_unoccupied();

    std::vector<offer> offers;
    for (const interval piece : board_->ready()) {
        std::vector<seconds> times;
        for (const member& one : members_) {
            const bool is_out = one.removed || (one.occupied && has_choice);
            const bool is_untried_cpu =
                !one.measured() && is_cpu_beside_others(one) && std::ranges::count(free, &one) == 0;
            times.push_back(is_out ? HUGE_VAL
                                   : board_->time_to_bring(index_of(one), piece) +
                                         (is_untried_cpu ? least_saving_of_untried_cpu : 0));
        }
        const seconds least = std::ranges::min(times);
        for (seconds& time : times) time -= least;
        offers.push_back({piece, least, std::move(times)});
    }
    return offers;
}

std::optional<assignment> policy::next_by_data(const std::vector<member*>& free, seconds now) {
    // A CPU that is not worth a trial for its speed may be for the data that it has.
    std::vector<member*> hosts = free;
    for (member& one : members_) {
        if (!one.removed && !one.measured() && one.attempts.empty() && std::ranges::count(free, &one) == 0)
            hosts.push_back(&one);
    }
    if (hosts.empty() || !has_devices()) return std::nullopt;
    const std::vector<offer> offers = weigh_ready_jobs(free);

    for (member* taker : hosts) {
        const offer* best = nullptr;
        for (const offer& job : offers) {
            if (!job.is_at_home_on(index_of(*taker))) continue;
            // Out of order, the jobs that need no moves come before their data can be evicted.
            if (!best || (!rules_.in_order && job.moves_at_home < best->moves_at_home)) best = &job;
        }
        if (!best) continue;
        const auto is_trial = ends_soonest_at_home(*taker, *best, now)
                                  ? std::optional{!taker->measured()}
                                  : admit(*taker, best->piece.size(), now);
        if (is_trial) return start(*taker, best->piece, *is_trial, now);
    }

    for (member* taker : free) {
        const std::size_t device = index_of(*taker);
        const offer* best = nullptr;
        for (const offer& job : offers) {
            if (!job.is_at_home_on(device) && (!best || job.extra[device] < best->extra[device])) best = &job;
        }
        if (!best || !moving_pays(*taker, *best, offers, now)) continue;
        if (const auto is_trial = admit(*taker, best->piece.size(), now))
            return start(*taker, best->piece, *is_trial, now);
    }
    return std::nullopt;
}

/// Then even a slow device gets the job.
bool policy::ends_soonest_at_home(const member& home, const offer& job, seconds now) const {
    if (!home.measured()) return true;
    const seconds time = home.speed.time_to_end(job.piece.size(), now);
    return std::ranges::all_of(members_, [&](const member& other) {
        if (&other == &home || !other.measured()) return true;
        const seconds extra = job.extra[index_of(other)];
        return extra > 0 && other.speed.time_to_end(job.piece.size(), now) + extra >= time;
    });
}

/// Whether the taker would end the job before each of its homes has ended all that is at home there.
/// A device that has not been timed is taken to be as fast as the other, until it shows that it is slower.
bool policy::moving_pays(const member& taker, const offer& job, const std::vector<offer>& offers,
                         seconds now) const {
    const auto size = static_cast<double>(job.piece.size());
    return std::ranges::all_of(members_, [&](const member& home) {
        if (!job.is_at_home_on(index_of(home))) return true;
        if (!home.measured() && !taker.measured()) return false;

        double line = 0;
        for (const offer& other : offers) {
            if (!other.is_at_home_on(index_of(home))) continue;
            line += static_cast<double>(other.piece.size()) /
                    static_cast<double>(std::ranges::count(other.extra, 0));
        }
        line = std::max(line, size);

        double rate = (home.measured() ? home : taker).speed.rate(now);
        seconds backlog = home.measured() ? home.speed.backlog(now) : 0;
        if (!home.measured() && !home.attempts.empty()) {
            const assignment& first = home.attempts.front();
            const auto begun = static_cast<double>(first.piece.size());
            const seconds expected = begun / rate;
            backlog = std::abs(expected - (now - first.begun));
            rate = begun / std::max(expected, now - first.begun);
        }
        const seconds here = taker.measured() ? taker.speed.time_to_end(job.piece.size(), now) : size / rate;
        return here + job.extra[index_of(taker)] < backlog + (line / rate);
    });
}

}  // namespace cleat::detail::scheduling
