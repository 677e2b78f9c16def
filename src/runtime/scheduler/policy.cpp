#include "policy.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::detail::scheduling {
namespace {

/// A shorter piece is mostly the cost of handing it out.
constexpr seconds shortest_useful_piece = 1e-3;

}  // namespace

policy::policy(policy_rules rules, ledger& work, job_board* board)
    : rules_(std::move(rules)), work_(work), board_(board) {
    for (const device_profile& profile : rules_.devices) members_.push_back({profile});
}

bool policy::has_devices() const {
    return std::any_of(members_.begin(), members_.end(), [](const member& one) { return !one.removed; });
}

bool policy::has_unoccupied() const {
    return std::ranges::any_of(members_, [](const member& one) { return !one.removed && !one.occupied; });
}

std::optional<assignment> policy::next(seconds now) {
    if (!began_) began_ = now;
    const std::vector<member*> free = candidates(now);
    if (const auto fresh = next_fresh(free, now)) return fresh;
    return rules_.overtake ? next_repeat(free, now) : std::nullopt;
}

/// How long the batch takes in all, as far as is known.
seconds policy::expected_length(seconds now) const {
    double rate = 0;
    for (const member& one : members_) rate += one.measured() ? one.speed.rate(now) : 0;
    const std::size_t left = work_.total() ? work_.unstarted() : work_.waiting();
    return now - began_.value_or(now) + (rate > 0 ? static_cast<double>(left) / rate : 0);
}

/// A first sample may be all start-up, and a slow device may recover. But each trial has its cost.
bool policy::is_due_for_retrial(const member& taker, seconds now) const {
    const speed_estimate& speed = taker.speed;
    const seconds span = taker.rest * speed.last_duration();
    if (!speed.idle() || (speed.samples() == 1 ? expected_length(now) : speed.idle_time(now)) < span)
        return false;
    if (!is_cpu_beside_others(taker)) return true;
    const std::size_t size = piece_size(taker, now);
    const seconds length = std::max(speed.last_duration(), speed.time_to_end(size, now));
    return delay_from_trial(taker, size, length, now) <= allowance(taker, now);
}

/// The devices with room for a piece: the untried ones, and then by how soon they would end it. An untried
/// CPU gets only what the others have no room for.
std::vector<policy::member*> policy::candidates(seconds now) {
    const bool has_choice = has_unoccupied();
    std::vector<member*> free;
    for (member& one : members_) {
        if (one.removed || (one.occupied && has_choice)) continue;
        if (!one.measured() && is_cpu_beside_others(one) && !is_worth_trying_cpu(one, now)) continue;
        // A CPU changes its cores only while it has no work.
        if (!one.attempts.empty() && cores_for(one, now) != one.taken) continue;
        const std::size_t room = one.measured() ? rules_.slots_per_device : 1;
        if (one.attempts.size() < room) free.push_back(&one);
    }
    const auto rank = [&](const member* one) {
        const seconds untried = is_cpu_beside_others(*one) ? HUGE_VAL : 0;
        return std::pair{one->measured() ? one->speed.time_to_end(rules_.grain, now) : untried, one};
    };
    std::sort(free.begin(), free.end(), [&](auto* left, auto* right) { return rank(left) < rank(right); });
    return free;
}

std::optional<assignment> policy::next_fresh(const std::vector<member*>& free, seconds now) {
    if (work_.waiting() == 0 || work_.in_flight() >= rules_.max_in_flight) return std::nullopt;
    if (board_) return next_by_data(free, now);

    for (member* taker : free) {
        const std::size_t size = piece_size(*taker, now);
        if (const auto is_trial = admit(*taker, size, now))
            return start(*taker, work_.first_waiting(size), *is_trial, now);
    }
    return std::nullopt;
}

std::optional<bool> policy::admit(member& taker, std::size_t size, seconds now) {
    // With nothing running, nothing would come of holding back.
    if (!taker.measured() || work_.running() == 0) return !taker.measured();
    const double done_meanwhile = done_by_others_meanwhile(taker, size, now);
    if (done_meanwhile >= static_cast<double>(work_to_count_on())) return std::nullopt;
    if (!hinders_others(taker, done_meanwhile, now)) return false;
    if (!is_due_for_retrial(taker, now)) return std::nullopt;
    if (taker.speed.samples() > 1) taker.rest *= 2;
    return true;
}

assignment policy::start(member& taker, interval piece, bool is_trial, seconds now) {
    work_.start(piece);
    if (board_) board_->set_started(piece, true);
    return assign(taker, piece, is_trial && is_cpu_beside_others(taker), now);
}

/// Has an idle device repeat the first piece that it would end sooner than the device that has it.
std::optional<assignment> policy::next_repeat(const std::vector<member*>& free, seconds now) {
    for (member* taker : free) {
        if (!taker->measured() || !taker->speed.idle()) continue;
        std::optional<interval> first;
        for (const member& holder : members_) {
            for (const assignment& attempt : holder.attempts) {
                const interval piece = attempt.piece;
                if (work_.attempts(piece) != 1 || (first && first->begin < piece.begin)) continue;
                // The slower copy would write after later jobs have.
                if (board_ && board_->writes_arrays(piece)) continue;
                if (!holder.measured() ||
                    taker->speed.time_to_end(piece.size(), now) < holder.speed.backlog(now)) {
                    first = piece;
                }
            }
        }
        if (first) {
            work_.repeat(*first);
            return assign(*taker, *first, false, now);
        }
    }
    return std::nullopt;
}

assignment policy::assign(member& taker, interval piece, bool is_trial, seconds now) {
    std::size_t slot = 0;
    const auto has_slot = [&slot](const assignment& other) { return other.slot == slot; };
    while (std::any_of(taker.attempts.begin(), taker.attempts.end(), has_slot)) ++slot;

    if (const cores wanted = cores_for(taker, now); taker.attempts.empty() && taker.taken != wanted) {
        taker.taken = wanted;
        taker.samples_on_taken = 0;
        taker.speed.start_afresh();
    }
    taker.speed.begin(piece.size(), now);
    return taker.attempts.emplace_back(assignment{index_of(taker), slot, piece, now, taker.taken, is_trial});
}

policy::member& policy::release(const assignment& attempt) {
    member& holder = members_[attempt.device];
    std::erase_if(holder.attempts, [&](const assignment& other) { return other.slot == attempt.slot; });
    return holder;
}

bool policy::succeed(const assignment& attempt, seconds now) {
    member& holder = release(attempt);
    holder.speed.succeed(attempt.piece.size(), attempt.begun, now);
    learn_about_cpus(holder, attempt, now);
    const bool is_first = work_.finish(attempt.piece);
    if (is_first && board_) board_->finish(attempt.piece);
    return is_first;
}

void policy::abandon(const assignment& attempt, seconds now) {
    release(attempt).speed.abandon(attempt.piece.size(), now);
    work_.give_back(attempt.piece);
    if (board_) board_->set_started(attempt.piece, work_.attempts(attempt.piece) > 0);
}

std::size_t policy::whole_grains(double elements) const {
    if (elements >= static_cast<double>(rules_.max_piece)) return rules_.max_piece;
    if (elements <= static_cast<double>(rules_.grain)) return rules_.grain;
    return std::max<std::size_t>(static_cast<std::size_t>(elements) / rules_.grain, 1) * rules_.grain;
}

/// Pieces start small, since the speed is unknown. They then take a few percent of the batch's time, so
/// that a device that slows has little in hand, and shrink towards the end.
std::size_t policy::piece_size(const member& taker, seconds now) const {
    constexpr double probes_in_range = 4096;
    constexpr double growth = 8;
    constexpr double time_over_latency = 8;

    if (rules_.max_piece == rules_.grain) return rules_.grain;
    const auto total = static_cast<double>(work_.total().value_or(0));
    if (!taker.measured()) {
        // A CPU's probe still ends in time if the guess is a hundred times too hopeful.
        const double guessed_share = is_cpu_beside_others(taker) ? guess_relative_speed(taker) / 128 : 1;
        return whole_grains(total * std::min(1 / probes_in_range, guessed_share));
    }

    const speed_estimate& speed = taker.speed;
    const double others = rate_of_others(taker, now);
    const double joint_rate = speed.rate(now) + others;
    auto elements_left = static_cast<double>(work_.unstarted());
    for (const member& one : members_) {
        if (one.measured()) elements_left += one.speed.backlog(now) * one.speed.rate(now);
    }
    const seconds time_left = elements_left / joint_rate;
    const seconds whole_time = total / joint_rate;

    // Evidence comes piece by piece.
    const seconds longest = whole_time / (is_comparing_cores(now) ? 128 : 32);
    const seconds wanted = std::max({std::clamp(time_left / 8, whole_time / 128, longest),
                                     time_over_latency * speed.latency(), shortest_useful_piece});
    // A minor device gains little by taking its full share, and risks holding up the end.
    const seconds share = (time_left - speed.backlog(now)) / (speed.rate(now) < others ? 2 : 1);
    const seconds time = std::max(std::min(wanted, share), speed.latency());
    return whole_grains(
        std::min(time * speed.rate(now), growth * static_cast<double>(speed.largest_piece())));
}

/// A stream may end at any moment, so only what has been read counts, unless there is no room to read more.
std::size_t policy::work_to_count_on() const {
    const bool at_bound = work_.waiting() + work_.running() >= rules_.max_in_flight;
    return work_.total() || at_bound ? work_.unstarted() : work_.waiting();
}

double policy::room_for_results() const {
    return static_cast<double>(rules_.max_in_flight) * static_cast<double>(rules_.max_piece);
}

double policy::rate_of_others(const member& taker, seconds now) const {
    double sum = 0;
    for (const member& other : members_) {
        if (&other != &taker && other.measured()) sum += other.speed.rate(now);
    }
    return sum;
}

/// The new elements that the other devices could end before this one has ended `size` more.
double policy::done_by_others_meanwhile(const member& taker, std::size_t size, seconds now) const {
    // A small error in a slow device's time is a long wait for the others.
    const bool is_slow = 4 * taker.speed.rate(now) < rate_of_others(taker, now);
    const seconds time =
        taker.speed.time_to_end(std::min(size, std::max(work_.unstarted(), rules_.grain)), now) *
        (is_slow ? 1.25 : 1);

    const auto grain = static_cast<double>(rules_.grain);
    double done = 0;
    for (const member& other : members_) {
        if (&other == &taker || !other.measured() || other.speed.time_to_end(rules_.grain, now) >= time)
            continue;
        done += std::floor((time - other.speed.backlog(now)) * other.speed.rate(now) / grain) * grain;
    }
    return done;
}

/// Whether using the device would cost the others more than it brings, however much work is left.
bool policy::hinders_others(const member& taker, double done_meanwhile, seconds now) const {
    // In order, all later results wait for this one, and there is room for only so many.
    if (rules_.in_order && done_meanwhile >= room_for_results()) return true;

    const bool still_growing =
        rules_.max_piece > rules_.grain && taker.speed.last_duration() < shortest_useful_piece / 2;
    return taker.uses_host_cores && !still_growing && adds_too_little(taker, now);
}

}  // namespace cleat::detail::scheduling
