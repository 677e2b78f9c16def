#pragma once

#include <unordered_set>

#include "check/rules/repairs/latest_commands.hpp"
#include "check/rules/repairs/repair_rule.hpp"

namespace cleat::rules {

/// Sees to it that no repair adds a deadlock. It strikes from a plan the waits that cannot end, and gives the
/// others a limit. A call site that has once reached the limit is not made to wait again.
class Patience : public RepairRule {
public:
    using RepairRule::RepairRule;

    void on(const Enqueuing& e) {
        const Plan& plan = e.caller.plan;
        if (plan.await_transfer || plan.steps || plan.stage_source) limit(e.caller, e.command.is_opaque());
    }

    void on(const UserEventSet& e) {
        if (e.caller.plan.steps) limit(e.caller);
    }
    void on(const LastRelease& e) {
        if (e.caller.plan.steps) limit(e.caller);
    }
    /// Work that is cut short now is lost, so it gets the whole patience.
    void on(const Leaving& e) { e.caller.plan.patience = options_.patience_ns; }
    void on(const Ending& e) { limit(e.caller); }

    void on(const Placed& e) {
        if (e.command.is_opaque()) may_wait_for_host_.add(e.command.position);
    }

    void on(const WaitAbandoned& e) {
        if (!e.has_run_out) return;
        given_up_.insert(e.caller.site);
        may_wait_for_host_.add(e.awaited);
    }

private:
    void limit(const Caller& caller, bool is_wary = false) {
        // The driver may need a callback's thread to make progress.
        if (!caller.thread.callback.description.empty() || given_up_.contains(caller.site)) {
            caller.plan.await_transfer = false;
            if (caller.plan.steps) caller.plan.steps->finish.clear();
            return;
        }
        is_wary = is_wary || model_.has_blind_spot || may_wait_for_host_.any_pending();
        caller.plan.patience = is_wary ? options_.short_patience_ns() : options_.patience_ns;
    }

    LatestCommands may_wait_for_host_{model_};
    std::unordered_set<SiteId> given_up_;
};

}  // namespace cleat::rules
