#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// redundant-wait. A wait on a profiled or out-of-order queue, or after a poll, has a purpose besides order.
class RedundantWaits : public Rule {
public:
    using Rule::Rule;

    void on(const Finishing& e) {
        judge(e.caller, e.wait, has_other_purpose(&e.queue));
        judge_lockstep(e.caller, e.queue);
    }

    void on(const WaitingForEvents& e) {
        judge(e.caller, e.wait, std::ranges::any_of(e.events, [](const Event* event) {
                  return event->polled || has_other_purpose(event->queue());
              }));
    }

private:
    static constexpr std::uint32_t least_needless_waits = 16;
    static constexpr std::uint64_t least_lockstep_rounds = 50;
    /// Waiting after more launches than this is throttling.
    static constexpr Seq most_lockstep_launches = 3;

    struct Streak {
        std::uint32_t queue = 0;
        std::uint32_t length = 0;
    };

    /// A thread's run of clFinish calls with nothing but a few launches between them.
    struct Lockstep {
        SiteId site = 0;
        std::uint32_t queue = 0;
        std::uint64_t other_calls = 0;
        std::uint64_t rounds = 0;
    };

    static bool has_other_purpose(const Queue* queue) {
        return !queue || queue->profiling || !queue->order.in_order();
    }

    void judge(const Caller& caller, const Wait& wait, bool needed) {
        const auto waited_before = [&](const Position& target) {
            const Chain* chain = target.at.chain.get();
            return chain && !chain->owner && chain->number != 0 && target.at.synchronized() &&
                   chain->synchronized_by == caller.thread.id;
        };
        if (needed || wait.targets.empty() || !std::ranges::all_of(wait.targets, waited_before)) {
            if (!needless_waits_.empty()) needless_waits_.erase(caller.site);
            return;
        }
        Streak& streak = needless_waits_[caller.site];
        const std::uint32_t queue = wait.targets.front().at.chain->number;
        if (streak.queue != queue) streak = {queue};
        if (++streak.length < least_needless_waits) return;
        findings_.report({Fault::repeated_wait, {{Role::waited, caller.site}}},
                         streak.length == least_needless_waits ? least_needless_waits : 1);
    }

    void judge_lockstep(const Caller& caller, const Queue& queue) {
        const Thread& thread = caller.thread;
        const Chain& chain = queue.order.chain();
        const Seq launches = chain.last - chain.synchronized;
        const std::uint64_t other_calls = thread.calls - thread.launch_calls;
        auto& lockstep = thread.notes.of<Lockstep>();
        const bool continues = queue.order.in_order() && !queue.profiling && lockstep.site == caller.site &&
                               lockstep.queue == chain.number && lockstep.other_calls + 1 == other_calls &&
                               launches >= 1 && launches <= most_lockstep_launches;
        lockstep = {caller.site, chain.number, other_calls, continues ? lockstep.rounds + 1 : 0};
        if (lockstep.rounds < least_lockstep_rounds) return;
        findings_.report({Fault::finish_between_launches, {{Role::waited, caller.site}}},
                         lockstep.rounds == least_lockstep_rounds ? least_lockstep_rounds : 1);
    }

    tsl::robin_map<SiteId, Streak, Scatter> needless_waits_;
};

}  // namespace cleat::rules
