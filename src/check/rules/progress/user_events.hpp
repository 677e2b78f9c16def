#pragma once

#include <CL/cl.h>
#include <unordered_map>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// user-event-never-set and release-before-user-event.
///
/// Each unset user event that something waits for has one standing finding, which names the most
/// pressing of its waiters. It counts only if the program is stopped in that state.
class UserEvents : public Rule {
public:
    using Rule::Rule;

    void on(const Placed& e) {
        if (!e.command.prerequisites.user_events.empty()) note_commands(e.command);
    }
    /// No repeat names a user event.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

    void on(const Created& e) {
        if (e.object.type == Type::event && e.object.parent && e.object.noun == "user event")
            held_unset_[e.object.serial] = {e.object.parent->serial, Findings::creation(e.object)};
    }

    void on(const WaitBegins& e) { waiting(e.wait); }
    void on(const CallbackSet& e) { observed(e.callback.event->position, Role::callback_set, e.caller.site); }
    void on(const Polling& e) {
        if (e.status > CL_COMPLETE && e.event.polled) observed(e.event.position, Role::polled, e.caller.site);
    }

    // What waited for this one may now be behind another.
    void on(const UserEventSet& e) {
        held_unset_.erase(e.event.serial);
        if (auto entry = unset_.extract(e.event.user_event.get())) {
            Waiters& waiters = entry.mapped();
            waiters.finding.withdraw();
            if (waiters.urgency == Urgency::observer)
                observed(waiters.observed, waiters.host.role, waiters.host.site);
        }
        for (const Wait* wait : model_.open_waits) waiting(*wait);
    }

    void on(const LastRelease& e) {
        if (e.object.type == Type::context && !model_.blocked_user_of(e.object))
            check_context(e.object, e.caller);
        if (e.object.type == Type::event) held_unset_.erase(e.object.serial);
        if (unset_.empty() || e.object.type == Type::allocation) return;
        if (e.object.type != Type::event) {
            check_release(e.object, e.caller);
        } else if (const auto& user_event = static_cast<const Event&>(e.object).user_event) {
            released_unset(*user_event, e.caller.site);
        }
    }

    void on(const Exiting& /*event*/) {
        for (auto& [user_event, waiters] : unset_) {
            waiters.finding.withdraw();
            if (!waiters.reported) findings_.report(describe(Fault::user_event_unset_at_exit, waiters));
        }
    }

private:
    enum class Urgency : std::uint8_t { none, commands, observer, call };
    struct Waiters {
        Ref<UserEventState> user_event;
        Urgency urgency = Urgency::none;
        RetractableFinding finding;
        bool reported = false;
        Point first_command;
        Part host;  ///< The call, callback or poll that waits.
        Position observed;
    };

    /// The user event's record, if what waits now is more pressing than what it names.
    Waiters* escalate(const Blockage& blockage, Urgency urgency) {
        if (!blockage) return nullptr;
        Waiters& waiters = unset_[blockage.user_event.get()];
        waiters.user_event = blockage.user_event;
        const bool is_command = blockage.command.chain->queue().number != 0;
        if (is_command && !waiters.first_command) waiters.first_command = blockage.command;
        if (waiters.reported || waiters.urgency >= urgency) return nullptr;
        waiters.urgency = urgency;
        return &waiters;
    }

    Draft describe(Fault fault, const Waiters& waiters) const {
        Draft draft{fault, {Findings::creation(*waiters.user_event)}};
        if (waiters.first_command)
            draft.parts.push_back(findings_.command(Role::enqueued, waiters.first_command));
        if (waiters.host.site != 0) draft.parts.push_back(waiters.host);
        return draft;
    }

    void publish(Waiters& waiters, Draft draft, Announce announce) {
        draft.holds = Holds::if_stopped;
        draft.announce = announce;
        waiters.finding.withdraw();
        waiters.finding = findings_.report(draft);
    }

    [[gnu::noinline]] void note_commands(const Command& command) {
        for (const Ref<UserEventState>& user_event : command.prerequisites.user_events) {
            if (user_event->state != UserEventState::State::unset) continue;
            if (Waiters* waiters = escalate({user_event, command.position.at}, Urgency::commands)) {
                publish(*waiters, describe(Fault::user_event_blocks_commands, *waiters), Announce::never);
            }
        }
    }

    void waiting(const Wait& wait) {
        for (const Position& target : wait.targets) {
            Waiters* waiters = escalate(target.blockage(), Urgency::call);
            if (!waiters) continue;
            waiters->host = {Role::waited, wait.site};
            Draft draft = describe(Fault::user_event_blocks_call, *waiters);
            draft.subject = findings_.journal().call_at(wait.site);
            std::rotate(draft.parts.begin(), draft.parts.end() - 1, draft.parts.end());
            publish(*waiters, std::move(draft), Announce::when_stuck);
        }
    }

    void observed(const Position& position, Role role, SiteId site) {
        const Blockage blockage = position.blockage();
        // A callback or a poll on the user event itself waits for no OpenCL work.
        if (!blockage || blockage.command.chain->queue().number == 0) return;
        Waiters* waiters = escalate(blockage, Urgency::observer);
        if (!waiters) return;
        waiters->host = {role, site};
        waiters->observed = position;
        Draft draft = describe(Fault::user_event_blocks_observer, *waiters);
        draft.subject = role == Role::polled ? "poll" : "callback";
        publish(*waiters, std::move(draft), Announce::when_stuck);
    }

    void released_unset(const UserEventState& user_event, SiteId site) {
        const auto found = unset_.find(&user_event);
        if (found == unset_.end()) return;
        Waiters& waiters = found->second;
        waiters.finding.withdraw();
        waiters.reported = true;
        Draft draft = describe(Fault::user_event_released_unset, waiters);
        draft.parts.insert(draft.parts.begin(), {Role::released, site, {}, 0, user_event.serial});
        draft.announce = Announce::at_once;
        findings_.report(draft);
    }

    [[gnu::noinline]] void check_release(const Object& object, const Caller& caller) {
        const Position command = model_.blocked_user_of(object);
        if (!command) return;
        const Ref<UserEventState> user_event = command.blockage().user_event;
        // Nobody can set it any more, and that is the finding.
        if (const auto waiters = unset_.find(user_event.get());
            waiters != unset_.end() && waiters->second.reported)
            return;
        Draft draft{Fault::release_before_user_event,
                    {{Role::released, caller.site, {}, 0, object.serial},
                     findings_.command(Role::enqueued, command.at),
                     Findings::creation(*user_event),
                     Findings::creation(object)},
                    std::string{object.noun}};
        draft.repaired = caller.plan.keep;
        findings_.report(draft);
    }

    void check_context(const Object& context, const Caller& caller) {
        const auto found = std::ranges::find(held_unset_, context.serial,
                                             [](const auto& entry) { return entry.second.first; });
        if (found == held_unset_.end()) return;
        Draft draft{Fault::context_released_before_user_event,
                    {{Role::released, caller.site, {}, 0, context.serial}, found->second.second}};
        draft.parts.back().role = Role::user_event_created;
        draft.repaired = caller.plan.keep;
        findings_.report(draft);
    }

    /// Those that something waits for.
    std::unordered_map<const UserEventState*, Waiters> unset_;
    /// All that the program holds, by serial: the context's, and the creation.
    std::map<std::uint64_t, std::pair<std::uint64_t, Part>> held_unset_;
};

}  // namespace cleat::rules
