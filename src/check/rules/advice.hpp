#pragma once

#include "check/model/command.hpp"
#include "check/model/model.hpp"
#include "check/rules/waits.hpp"

namespace cleat::rules {

/// busy-wait, redundant-wait and queue-backlog.
class Advice {
public:
    Advice(Model& model, Findings& findings) : model_{model}, findings_{findings} {}

    void polled(const Caller& caller, const Event& event, bool complete);

    /// Before clFinish or clWaitForEvents. `needed` is set where the wait has a purpose besides order.
    void waiting(const Caller& caller, const Wait& wait, bool needed);
    void finishing(const Caller& caller, const Queue& queue);

    /// Tells whether to ask the driver how far the queue has got.
    bool enqueued(const Caller& caller, const Command& command);

    /// Whether the host could see a launch's effects without a further command.
    static bool shows_on_host(const Command& command);
    static void count_launch(Thread& thread, std::uint32_t queue, bool shown) {
        if (thread.lockstep.queue == queue && !shown) ++thread.launch_calls;
    }
    /// Whether the command with this number is one at which a queue's backlog is judged.
    static bool looks_at(Seq command) { return command % backlog_probe_interval == 0; }

private:
    static constexpr Seq backlog_probe_interval = 8192;

    struct Streak {
        std::uint32_t queue = 0;
        std::uint32_t length = 0;
    };

    Model& model_;
    Findings& findings_;
    tsl::robin_map<SiteId, Streak, Scatter> needless_waits_;
};

}  // namespace cleat::rules
