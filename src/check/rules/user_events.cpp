#include "check/rules/user_events.hpp"

namespace cleat::rules {

UserEvents::Waiters* UserEvents::escalate(const Blockage& blockage, Urgency urgency) {
    if (!blockage) return nullptr;
    Waiters& waiters = unset_[blockage.user_event.get()];
    waiters.user_event = blockage.user_event;
    const bool is_command = blockage.command.chain->queue().number != 0;
    if (is_command && !waiters.first_command) waiters.first_command = blockage.command;
    if (waiters.reported || waiters.urgency >= urgency) return nullptr;
    waiters.urgency = urgency;
    return &waiters;
}

Draft UserEvents::describe(Fault fault, const Waiters& waiters) const {
    Draft draft{fault, {Findings::creation(*waiters.user_event)}};
    if (waiters.first_command)
        draft.parts.push_back(findings_.command(Role::enqueued, waiters.first_command));
    if (waiters.host.site != 0) draft.parts.push_back(waiters.host);
    return draft;
}

void UserEvents::publish(Waiters& waiters, Draft draft, Announce announce) {
    draft.holds = Holds::if_stopped;
    draft.announce = announce;
    waiters.finding.withdraw();
    waiters.finding = findings_.report(draft);
}

void UserEvents::gated(const Command& command) {
    for (const Ref<UserEventState>& user_event : command.prerequisites.user_events) {
        if (user_event->state != UserEventState::State::unset) continue;
        if (Waiters* waiters = escalate({user_event, command.position.at}, Urgency::commands)) {
            publish(*waiters, describe(Fault::user_event_blocks_commands, *waiters), Announce::never);
        }
    }
}

void UserEvents::waiting(const Wait& wait) {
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

void UserEvents::observed(const Position& position, Role role, SiteId site) {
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

void UserEvents::set(const UserEventState& user_event) {
    auto entry = unset_.extract(&user_event);
    if (entry.empty()) return;
    Waiters& waiters = entry.mapped();
    waiters.finding.withdraw();
    if (waiters.urgency == Urgency::observer)
        observed(waiters.observed, waiters.host.role, waiters.host.site);
}

void UserEvents::released_unset(const UserEventState& user_event, SiteId site) {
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

Position UserEvents::blocked_command(const Object& object) const {
    if (object.type == Type::context || object.type == Type::queue) {
        for (const Ref<Queue>& queue : model_.queues) {
            if (queue != &object && queue->parent != &object) continue;
            queue->write_back();
            if (queue->order.tail().blocked()) return queue->order.tail();
        }
    }
    if (object.type == Type::program) return {};
    const Position* use = static_cast<const Resource&>(object).blocked_use();
    return use ? *use : Position{};
}

void UserEvents::last_released(const Object& object, SiteId site) {
    if (unset_.empty()) return;
    if (object.type == Type::event) {
        if (const Ref<UserEventState>& user_event = static_cast<const Event&>(object).user_event)
            released_unset(*user_event, site);
    } else {
        check_release(object, site);
    }
}

void UserEvents::check_release(const Object& object, SiteId site) {
    const Position command = blocked_command(object);
    if (!command) return;
    const Ref<UserEventState> user_event = command.blockage().user_event;
    // Nobody can set it any more, and that is the finding.
    if (const auto waiters = unset_.find(user_event.get());
        waiters != unset_.end() && waiters->second.reported)
        return;
    findings_.report({Fault::release_before_user_event,
                      {{Role::released, site, {}, 0, object.serial},
                       findings_.command(Role::enqueued, command.at),
                       Findings::creation(*user_event),
                       Findings::creation(object)},
                      std::string{object.noun}});
}

void UserEvents::at_exit() {
    for (auto& [user_event, waiters] : unset_) {
        waiters.finding.withdraw();
        if (!waiters.reported) findings_.report(describe(Fault::user_event_unset_at_exit, waiters));
    }
}

}  // namespace cleat::rules
