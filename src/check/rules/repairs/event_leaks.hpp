#pragma once

#include "check/rules/repairs/repair_rule.hpp"

namespace cleat::rules {

/// Repairs events that leak in a loop. Where they pile up, the program gets stand-ins for the further ones.
class EventLeakRepairs : public RepairRule {
public:
    using RepairRule::RepairRule;

    void on(const Created& e) {
        if (e.object.type != Type::event) return;
        ++piles_[e.object.created].live;
        if (e.object.noun == "user event" && e.object.parent) plan(e.caller);
    }

    void on(const LastRelease& e) {
        if (e.object.type == Type::event && !e.again) --piles_[e.object.created].live;
    }

    void on(const Enqueued& e) {
        // Other APIs would take a stand-in for an event of the driver's.
        if (e.event && e.command.request.kind != Request::Kind::housekeeping) plan(e.caller);
    }

    void on(const EventsFreed& e) {
        Pile& pile = piles_[e.site];
        if (!pile.finding)
            pile.finding = findings_.report_repair({Fault::leak, {{Role::created, e.site}}, "event"});
        pile.freed += e.count;
        pile.finding.restate(pile.freed, 0);
    }

private:
    struct Pile {
        std::uint64_t live = 0;
        std::uint64_t freed = 0;
        RetractableFinding finding;
    };

    void plan(const Caller& caller) {
        // An unknown extension would not understand it either.
        caller.plan.stand_in = options_.mends(Fault::leak) && !model_.has_blind_spot &&
                               piles_[caller.site].live > protocol::least_leaked_events;
    }

    tsl::robin_map<SiteId, Pile, Scatter> piles_;
};

}  // namespace cleat::rules
