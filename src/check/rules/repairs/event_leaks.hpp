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
        if (e.object.type != Type::event || e.again) return;
        Pile& pile = piles_[e.object.created];
        --pile.live;
        if (static_cast<const Event&>(e.object).overwritten) --pile.overwritten;
    }

    void on(const EventOverwritten& e) { ++piles_[e.event.created].overwritten; }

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
        std::uint64_t overwritten = 0;
        std::uint64_t freed = 0;
        RetractableFinding finding;
    };

    void plan(const Caller& caller) {
        const Pile& pile = piles_[caller.site];
        // An unknown extension would not understand it either.
        caller.plan.stand_in = options_.mends(Fault::leak) && !model_.has_blind_spot &&
                               (pile.live > protocol::least_leaked_events ||
                                pile.overwritten >= protocol::least_overwritten_events);
    }

    tsl::robin_map<SiteId, Pile, Scatter> piles_;
};

}  // namespace cleat::rules
