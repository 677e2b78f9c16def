#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// busy-wait.
class BusyWaits : public Rule {
public:
    using Rule::Rule;

    void on(const Polled& e) {
        // That is missing-flush's to judge.
        if (e.event.polled_unflushed) return;
        const auto& [caller, event, complete] = e;
        auto& spin = caller.thread.notes.of<Spin>();
        if (spin.event != event.serial || spin.last_call + 1 != caller.thread.calls) spin = {event.serial};
        spin.last_call = caller.thread.calls;
        if (spin.polls++ == 1) spin.began = host_.now();
        if (spin.reported || spin.polls < least_spin_polls ||
            (!complete && spin.polls % least_spin_polls != 0))
            return;

        const Time span = host_.now() - spin.began;
        if (span < (complete ? least_spin_ns : least_open_spin_ns) ||
            span > spin.polls * most_ns_between_polls)
            return;
        spin.reported = true;
        findings_.report({Fault::busy_wait, {{Role::polled, caller.site}, Findings::creation(event)}});
    }

private:
    static constexpr std::uint64_t least_spin_polls = 1000;
    static constexpr Time least_spin_ns = 500'000;
    /// A spin that never sees its event complete may be a timeout, so it gets longer.
    static constexpr Time least_open_spin_ns = 2'000'000'000;
    /// With more between polls, the thread sleeps or works.
    static constexpr Time most_ns_between_polls = 10'000;

    /// A thread's run of polls of one event, with no other call between them.
    struct Spin {
        std::uint64_t event = 0;
        std::uint64_t last_call = 0;
        std::uint64_t polls = 0;
        Time began = 0;
        bool reported = false;
    };
};

}  // namespace cleat::rules
