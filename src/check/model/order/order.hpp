// The order of commands, as vector clocks over chains. No record is kept for a single command, so a
// queue of any length takes constant space.
#pragma once

#include <boost/container/deque.hpp>
#include <limits>
#include <span>
#include <vector>

#include "check/model/types.hpp"

namespace cleat::model {

/// A user event, as far as it holds commands back.
struct UserEventState : Counted<UserEventState> {
    enum class State : std::uint8_t { unset, opened, cancelled };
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
    struct Work {
        Mark command;
        bool writes_host = false;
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
    SmallVector<Work, 1> recent_work;  ///< The last command of each recent site, oldest first.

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

/// The latest predecessor in each other chain, sorted by chain. Never changed, so commands share it.
struct Clock : Counted<Clock> {
    SmallVector<Point, 2> points;
};

struct Blockage {
    Ref<UserEventState> user_event;
    Point command;  ///< The one that names the user event in its wait list.

    explicit operator bool() const { return user_event != nullptr; }
};

/// A command and all its predecessors. Empty for an event whose command is unknown.
struct Position {
    Point at;
    Ref<const Clock> after;

    explicit operator bool() const { return static_cast<bool>(at); }

    /// Whether `earlier` is this command or one of its predecessors.
    bool follows(const Point& earlier) const;
    /// An unset user event that holds this command back.
    Blockage blockage() const;
    bool blocked() const;
    bool aborted() const;
    /// The host has synchronized with the command, or cancelled it.
    bool settled() const { return !at || at.synchronized() || aborted(); }
    /// This command or a predecessor, if nobody has flushed it.
    const Point* unflushed() const;

    void synchronize(ThreadId by) const;
    void see_complete() const;

    template <class Visit>
    void for_each_point(Visit&& visit) const {
        if (at) visit(at);
        if (!after) return;
        for (const Point& point : after->points) visit(point);
    }
};

/// The position of a user event itself, for those who wait on it.
Position position_of(const Ref<UserEventState>& user_event);

/// What a command waits for, besides its queue's own order.
struct Prerequisites {
    SmallVector<Position, 2> commands;
    SmallVector<Ref<UserEventState>, 1> user_events;
    bool all_earlier = false;  ///< A marker or barrier with no list.
    bool holds_later = false;  ///< A barrier.
};

/// Gives each command of one queue its position.
class QueueOrder {
public:
    QueueOrder(std::uint32_t number, bool in_order);

    void add(SiteId site, NameId kernel, const Prerequisites& prerequisites, Position& position);

    /// Everything enqueued so far.
    Position tail() const { return {{chain_, last_}, outside_}; }
    /// What the next command follows if it has no wait list.
    Position front() const { return in_order_ ? tail() : barrier_; }

    bool in_order() const { return in_order_; }
    void set_in_order(bool in_order);

    Chain& chain() const { return *chain_; }
    /// The chains of an out-of-order queue; those that the host has seen complete may be missing.
    std::span<const Ref<Chain>> chains() const { return chains_; }
    /// Whether the host has seen every command complete.
    bool idle() const;

private:
    [[gnu::noinline]] void add_edges(const Prerequisites& prerequisites, Position& position);
    Ref<Chain> chain_after(const Clock* clock);

    Ref<Chain> chain_;
    bool in_order_;
    Mark last_;
    Ref<const Clock> outside_;  ///< All that the commands so far wait for in other queues.
    Position barrier_;
    Ref<const Clock> after_barrier_;
    std::vector<Ref<Chain>> chains_;
    std::size_t prune_chains_at_ = 0;
};

}  // namespace cleat::model
