#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "check/model/command.hpp"
#include "check/model/model.hpp"
#include "check/rules/waits.hpp"

namespace cleat::rules {

/// missing-flush.
///
/// The calls alone cannot tell whether a flush is yet to come, so this acts as the strictest driver
/// would: a wait, a poll or a callback that needs an unflushed command is held back until the flush.
/// The grace running out is the finding, and nothing is held back for that command's site again.
class Flushes {
public:
    static constexpr Time grace_ns = 1'000'000'000;

    Flushes(Model& model, Findings& findings, bool withholds)
        : model_{model}, findings_{findings}, withholds_{withholds} {}

    void flushed(Chain& queue);
    void enqueued(const Command& command, const Thread& thread);

    /// Call again after every flush.
    void waiting(Wait& wait);
    /// For a wait that the driver has ended: until when to hold it back, if at all.
    std::optional<Time> hold_until(Wait& wait);

    /// Whether to tell a poll that the command is still queued.
    bool withholds_status(Event& event, SiteId site);

    /// Sets `held` if the callback is to be held back. A flush or `expire` clears it.
    void observe(const Ref<Observer>& observer);
    /// Gives up on callbacks whose grace has run out. Tells whether any is still held.
    bool expire();

    /// A build can take seconds, and is no sign that the program is stuck.
    void build_started() { ++builds_; }
    void build_ended();

    void at_exit();

private:
    struct FromCallback {
        Position position;
        SiteId callback = 0;
        RetractableFinding finding;
    };

    bool given_up_on(const Point& command) const {
        return !withholds_ || given_up_.contains(command.command.site);
    }
    Draft describe(Fault fault, const Point& command, Part dependent) const;
    Draft describe(const Wait& wait, const Point& command) const;
    void report(const Observer& observer, const Point& command, Announce announce);
    void file_under_queue(const Ref<Observer>& observer);
    bool deserves_more_time(Observer& observer, const Point& command, Time now) const;

    Model& model_;
    Findings& findings_;
    bool withholds_;
    std::unordered_set<SiteId> given_up_;
    std::unordered_map<const Chain*, std::vector<Ref<Observer>>> held_by_queue_;
    std::deque<Ref<Observer>> by_deadline_;
    std::unordered_map<const Chain*, FromCallback> from_callbacks_;
    std::uint32_t builds_ = 0;
    Time last_build_ = 0;
};

}  // namespace cleat::rules
