#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// queue-backlog.
class Backlogs : public Rule {
public:
    using Rule::Rule;

    void on(const Enqueued& e) {
        if (e.command.queue->order.chain().last % interval == 0 && !e.command.request.blocking &&
            !e.command.position.blocked())
            judge(e.caller, e.command);
    }

    static SkipUntil may_skip(const Repeat& repeat) {
        return {(repeat.next + interval - 1) / interval * interval};
    }

private:
    static constexpr Seq interval = 8192;
    static constexpr Seq least_backlog = 100'000;

    struct LastLook {
        Seq backlog = 0;
    };

    [[gnu::cold]] void judge(const Caller& caller, const Command& command) {
        const Queue& queue = *command.queue;
        const Chain& chain = queue.order.chain();
        const Seq unflushed = chain.last - chain.flushed;
        const Seq backlog =
            chain.last - std::max({chain.synchronized, chain.polled, queue.finished_on_device});
        const bool grows = backlog > std::exchange(queue.notes.of<LastLook>().backlog, backlog);
        if (unflushed >= least_backlog || (backlog >= least_backlog && grows)) {
            const Fault fault =
                unflushed >= least_backlog ? Fault::unflushed_backlog : Fault::unfinished_backlog;
            findings_.report(
                {fault,
                 {findings_.command(Role::enqueued, command.position.at), Findings::creation(queue)},
                 {},
                 {least_backlog}});
        }
        caller.plan.probe_queue = backlog >= 2 * interval;
    }
};

}  // namespace cleat::rules
