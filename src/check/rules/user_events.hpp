#pragma once

#include <unordered_map>

#include "check/model/command.hpp"
#include "check/model/model.hpp"
#include "check/rules/waits.hpp"

namespace cleat::rules {

/// user-event-never-set and release-before-user-event.
///
/// Each unset user event that something waits for has one standing finding, which names the most
/// pressing of its waiters. It counts only if the program is stopped in that state.
class UserEvents {
public:
    UserEvents(Model& model, Findings& findings) : model_{model}, findings_{findings} {}

    void enqueued(const Command& command) {
        if (!command.prerequisites.user_events.empty()) gated(command);
    }
    /// Call again whenever a user event is set: the call may now be behind another.
    void waiting(const Wait& wait);
    /// A callback or a poll depends on `position`.
    void observed(const Position& position, Role role, SiteId site);
    void set(const UserEventState& user_event);
    void last_released(const Object& object, SiteId site);
    void at_exit();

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
    Waiters* escalate(const Blockage& blockage, Urgency urgency);
    Draft describe(Fault fault, const Waiters& waiters) const;
    void publish(Waiters& waiters, Draft draft, Announce announce);
    [[gnu::noinline]] void gated(const Command& command);
    [[gnu::noinline]] void check_release(const Object& object, SiteId site);
    [[gnu::noinline]] void released_unset(const UserEventState& user_event, SiteId site);
    Position blocked_command(const Object& object) const;

    Model& model_;
    Findings& findings_;
    std::unordered_map<const UserEventState*, Waiters> unset_;
};

}  // namespace cleat::rules
