// The policy for a CPU device beside others. It takes the cores that feed them, and it may be so much slower
// that one job outlasts the batch. So it starts on half of the cores, and each trial must be affordable.
#include "policy.hpp"

#include <algorithm>

namespace cleat::detail::scheduling {
namespace {

/// The part of the batches' time that trials may cost.
constexpr double tolerated_delay = 0.01;

/// The part of their throughput that the others are feared to lose while all cores are taken.
constexpr double feared_loss = 0.5;

/// A CPU that adds less than this part of their throughput is left out: so small a loss is lost in noise.
constexpr double least_gain_on_half = 0.01, least_gain_on_all = 0.04;

/// With less than this part of their throughput from half of the cores, all cores are not worth that risk.
constexpr double least_share_for_all = 0.1;

}  // namespace

bool policy::has_other_than_cpu() const {
    return std::any_of(members_.begin(), members_.end(), [](const member& one) {
        return !one.uses_host_cores && !one.removed && !one.occupied;
    });
}

experience policy::lesson(std::size_t device, seconds now) const {
    const member& cpu = members_[device];
    experience learnt = cpu.earlier;
    if (!is_cpu_beside_others(cpu)) return learnt;

    learnt.allowance += tolerated_delay * (now - began_.value_or(now));
    const double others = rate_of_others(cpu, now);
    if (cpu.measured() && others > 0) learnt.relative_speed = cpu.speed.rate(now) / others;
    // An overtaken trial has yet to be paid for.
    for (const assignment& attempt : cpu.attempts) {
        if (attempt.is_trial) learnt.allowance -= now - attempt.begun;
    }
    return learnt;
}

double policy::guess_relative_speed(const member& cpu) const {
    if (cpu.earlier.relative_speed > 0) return cpu.earlier.relative_speed;

    // Narrow launches leave most of a GPU idle, and then a CPU is a match for it.
    const double items = widest_launch_ > 0 ? static_cast<double>(widest_launch_) : HUGE_VAL;
    double others = 0;
    for (const member& one : members_) {
        if (one.uses_host_cores || !one.measured()) continue;
        others += one.nominal_speed(items * static_cast<double>(rules_.slots_per_device));
    }
    const double own = cpu.nominal_speed(items) / (cpu.can_spare_cores ? 2 : 1);
    return others > 0 && own > 0 ? own / others : 1;
}

seconds policy::allowance(const member& cpu, seconds now) const {
    return std::max(cpu.earlier.allowance + tolerated_delay * expected_length(now), 0.0);
}

/// How much later the batch ends if the CPU takes `length` for `size` elements.
seconds policy::delay_from_trial(const member& cpu, std::size_t size, seconds length, seconds now) const {
    const double others = rate_of_others(cpu, now);
    if (others == 0) return 0;

    auto work_meanwhile = static_cast<double>(work_to_count_on());
    if (rules_.in_order && !rules_.overtake) work_meanwhile = std::min(work_meanwhile, room_for_results());
    const seconds standstill = std::max(length - work_meanwhile / others, 0.0);
    const seconds saved = static_cast<double>(size) / others;
    // Half of the cores can still slow very short jobs. That is risked once, and then only for a gain.
    const bool is_untried =
        (!cpu.measured() && cpu.earlier.relative_speed == 0) || cpu.earlier.has_second_chance;
    const bool is_harmless = cpu.can_spare_cores && (is_untried || saved >= least_gain_on_half * length);
    return std::max(standstill + (is_harmless ? 0 : feared_loss * length) - saved, 0.0);
}

bool policy::is_worth_trying_cpu(const member& cpu, seconds now) const {
    // The others first show their speed alone.
    constexpr seconds head_start = 1.25 * interference::glance;
    // A driver may finish compiling at the first launch.
    constexpr seconds least_first_delay = 0.005;

    const double others = rate_of_others(cpu, now);
    const bool is_known = cpu.earlier.relative_speed > 0;
    if (others == 0 || (!(is_known && cpu.can_spare_cores) && now - *began_ < head_start)) return false;

    const std::size_t size = piece_size(cpu, now);
    const seconds length = static_cast<double>(size) / (guess_relative_speed(cpu) * others);
    return std::max(delay_from_trial(cpu, size, length, now), is_known ? 0 : least_first_delay) <=
           allowance(cpu, now);
}

bool policy::adds_too_little(const member& cpu, seconds now) const {
    if (cores_for(cpu, now) != cpu.taken) return false;
    const double least_gain = cpu.taken == cores::half ? least_gain_on_half : least_gain_on_all;
    const double loss = has_other_than_cpu() ? interference_.loss(cpu.taken) : 0;
    return cpu.speed.rate(now) < std::max(loss, least_gain * rate_of_others(cpu, now));
}

cores policy::cores_for(const member& taker, seconds now) const {
    if (!taker.uses_host_cores) return cores::none;
    if (!taker.can_spare_cores || !has_other_than_cpu()) return cores::all;

    const double on_half = taker.rate_on[cores::half], on_all = taker.rate_on[cores::all];
    const double others = rate_of_others(taker, now);
    if (on_half == 0) return cores::half;
    if (on_half >= others) return cores::all;
    if (!interference_.knows(cores::half)) return cores::half;
    if (on_all > 0 && interference_.knows(cores::all)) {
        const bool gains =
            on_all + interference_.rate(cores::all) > on_half + interference_.rate(cores::half);
        return gains ? cores::all : cores::half;
    }
    if (taker.taken == cores::all) return cores::all;

    const double share = on_half / others;
    const seconds trial = std::max(interference::glance, 3 * taker.speed.last_duration());
    const seconds saved_so_far = share * taker.speed.busy_time(now);
    const bool is_affordable = (feared_loss - share) * trial <= allowance(taker, now) + saved_so_far;
    return share >= least_share_for_all && is_affordable ? cores::all : cores::half;
}

bool policy::is_comparing_cores(seconds now) const {
    return !interference_.knows(cores::all) &&
           std::any_of(members_.begin(), members_.end(), [&](const member& one) {
               return one.can_spare_cores && one.measured() && is_cpu_beside_others(one) &&
                      one.speed.rate(now) >= least_share_for_all * rate_of_others(one, now);
           });
}

void policy::learn_about_cpus(member& holder, const assignment& attempt, seconds now) {
    if (!holder.uses_host_cores) {
        cores taken = cores::none;
        for (const member& one : members_) taken = one.attempts.empty() ? taken : std::max(taken, one.taken);
        return interference_.observe(attempt.piece.size(), taken, now);
    }
    if (++holder.samples_on_taken > 1) holder.rate_on[holder.taken] = holder.speed.rate(now);
    if (attempt.is_trial) {
        constexpr double suspicious_slowness = 8;
        const bool is_first = holder.speed.samples() == 1 && holder.earlier.relative_speed == 0;
        holder.earlier.has_second_chance =
            is_first && suspicious_slowness * holder.speed.rate(now) <
                            guess_relative_speed(holder) * rate_of_others(holder, now);
        holder.earlier.allowance -= delay_from_trial(holder, attempt.piece.size(), now - attempt.begun, now);
    }
}

}  // namespace cleat::detail::scheduling
