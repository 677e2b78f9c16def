// Commands as places in chains. No record is kept for a single command, so a queue of any length takes
// constant space.
#pragma once

#include <boost/container/deque.hpp>
#include <limits>

#include "check/model/notes.hpp"
#include "check/model/types.hpp"

namespace cleat::model {

/// A user event, as far as it holds commands back.
struct UserEventState : Counted<UserEventState> {
    enum class State : std::uint8_t { unset, opened, cancelled };
    /// How many have been cancelled. Until the next, no further command is aborted.
    static inline std::uint64_t cancellations = 0;

    State state = State::unset;
    SiteId created = 0;
    std::uint64_t serial = 0;
};

/// What is kept of a command to name it in a finding.
struct Mark {
    Seq seq = 0;
    SiteId site = 0;
    NameId kernel = 0;
};

/// A chain of commands, each ordered after the one before. An in-order queue is one chain. An
/// out-of-order queue is many; its own chain then stands for "every command up to this number".
struct Chain : Counted<Chain> {
    struct UserEventWait {
        Ref<UserEventState> user_event;
        Mark command;
    };

    static inline std::uint64_t chains_made = 0;

    /// Clocks are sorted by this. By address, findings would differ between runs.
    std::uint64_t rank = ++chains_made;
    Ref<Chain> owner;  ///< The queue's chain; null in that chain itself.
    Seq last = 0;
    Seq synchronized = 0;  ///< The host has an edge from every command up to here.
    Seq polled = 0;        ///< The host has seen them complete, which is no edge.
    Seq aborted_from = std::numeric_limits<Seq>::max();
    boost::container::deque<UserEventWait> user_events;
    Notes notes;

    // Only in a queue's chain.
    std::uint32_t number = 0;
    Seq flushed = 0;
    ThreadId synchronized_by = 0;

    Chain& queue() { return owner ? *owner : *this; }
};

/// A command, together with all before it in its chain.
struct Point {
    Ref<Chain> chain;
    Mark command;

    explicit operator bool() const { return chain != nullptr; }
    bool synchronized() const {
        return command.seq <= chain->synchronized || command.seq <= chain->queue().synchronized;
    }
    bool seen_complete() const {
        return synchronized() || command.seq <= chain->polled || command.seq <= chain->queue().polled;
    }
    bool same_as(const Point& other) const {
        return chain == other.chain && command.seq == other.command.seq;
    }
    /// Unique in the process.
    std::uint64_t serial() const { return (std::uint64_t{chain->queue().number} << 36) + command.seq; }
};

}  // namespace cleat::model
