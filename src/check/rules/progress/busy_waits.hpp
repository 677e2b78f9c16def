#pragma once

#include <algorithm>
#include <limits>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// busy-wait.
class BusyWaits : public Rule {
public:
    using Rule::Rule;

    void on(const PollBegins& e) {
        auto& spin = e.caller.thread.notes.of<Spin>();
        if (is_timed(spin.polls)) spin.poll_began = host_.now();
    }

    void on(const Polled& e) {
        // That is missing-flush's to judge.
        if (e.event.polled_unflushed) return;
        const auto& [caller, event, complete] = e;
        auto& spin = caller.thread.notes.of<Spin>();
        if (spin.event != event.serial || spin.last_call + 1 != caller.thread.calls) spin = {event.serial};
        spin.last_call = caller.thread.calls;
        if (is_timed(spin.polls))
            spin.quickest_poll = std::min(spin.quickest_poll, host_.now() - spin.poll_began);
        if (++spin.polls == first_timed_poll) spin.start = usage();
        if (spin.reported || spin.polls < least_spin_polls ||
            (!complete && spin.polls % least_spin_polls != 0))
            return;

        if (host_.now() - spin.start.time < (complete ? least_spin_ns : least_open_spin_ns)) return;
        if (!only_polls(spin)) return;
        spin.reported = true;
        findings_.report({Fault::busy_wait, {{Role::polled, caller.site}, Findings::creation(event)}});
    }

private:
    static constexpr std::uint64_t least_spin_polls = 1000;
    /// A few polls read no clock.
    static constexpr std::uint64_t first_timed_poll = 16;
    static constexpr Time least_spin_ns = 500'000;
    /// A spin that never sees its event complete may be a timeout, so it gets longer.
    static constexpr Time least_open_spin_ns = 2'000'000'000;
    /// With more from one poll to the next, the thread sleeps or works.
    static constexpr Time most_ns_per_round = 10'000;
    /// On a slow machine a round takes longer, as the poll itself does.
    static constexpr Time most_polls_per_round = 16;
    /// A spinning thread still waits for a lock now and then.
    static constexpr std::uint64_t least_polls_per_sleep = 500;

    struct Usage {
        Time time = 0;
        Time processor_time = 0;
        std::uint64_t sleeps = 0;
    };

    /// A thread's run of polls of one event, with no other call between them.
    struct Spin {
        std::uint64_t event = 0;
        std::uint64_t last_call = 0;
        std::uint64_t polls = 0;
        Usage start{};
        Time poll_began = 0;
        Time quickest_poll = std::numeric_limits<Time>::max();
        bool reported = false;
    };

    static bool is_timed(std::uint64_t poll) {
        return poll >= first_timed_poll && poll < 2 * first_timed_poll;
    }

    Usage usage() { return {host_.now(), host_.processor_time(), host_.sleeps()}; }

    /// Time that other threads had the processor does not count, unless this one gave it up.
    bool only_polls(const Spin& spin) {
        const Usage now = usage();
        const bool sleeps = (now.sleeps - spin.start.sleeps) * least_polls_per_sleep > spin.polls;
        const Time spent =
            sleeps ? now.time - spin.start.time : now.processor_time - spin.start.processor_time;
        return spent / spin.polls <= std::max(most_ns_per_round, most_polls_per_round * spin.quickest_poll);
    }
};

}  // namespace cleat::rules
