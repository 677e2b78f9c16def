// The order of commands, as vector clocks over lanes. No record is kept for a single command, so a
// queue of any length takes constant space.
#pragma once

#include <boost/container/deque.hpp>
#include <limits>
#include <span>
#include <vector>

#include "check/model/types.hpp"

namespace cleat::model {

/// A user event, as far as it holds commands back.
struct Gate : Counted<Gate> {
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

/// A chain of commands, each ordered after the one before. An in-order queue is one lane. An
/// out-of-order queue is many; its own lane then stands for "every command up to this number".
struct Lane : Counted<Lane> {
    struct GateWait {
        Ref<Gate> gate;
        Mark command;
    };
    struct Work {
        Mark command;
        bool writes_host = false;
    };

    static inline std::uint64_t lanes_made = 0;

    /// Clocks are sorted by this. By address, findings would differ between runs.
    std::uint64_t rank = ++lanes_made;
    Ref<Lane> owner;  ///< The queue's lane; null in that lane itself.
    Seq last = 0;
    Seq synchronized = 0;  ///< The host has an edge from every command up to here.
    Seq polled = 0;        ///< The host has seen them complete, which is no edge.
    Seq aborted_from = std::numeric_limits<Seq>::max();
    boost::container::deque<GateWait> gates;
    SmallVector<Work, 1> recent_work;  ///< The last command of each recent site, oldest first.

    // Only in a queue's lane.
    std::uint32_t number = 0;
    Seq flushed = 0;
    ThreadId synchronized_by = 0;

    Lane& queue() { return owner ? *owner : *this; }
};

/// A command, together with all before it in its lane.
struct Point {
    Ref<Lane> lane;
    Mark command;

    explicit operator bool() const { return lane != nullptr; }
    bool synchronized() const {
        return command.seq <= lane->synchronized || command.seq <= lane->queue().synchronized;
    }
    bool seen_complete() const {
        return synchronized() || command.seq <= lane->polled || command.seq <= lane->queue().polled;
    }
    bool same_as(const Point& other) const { return lane == other.lane && command.seq == other.command.seq; }
    /// Unique in the process.
    std::uint64_t serial() const { return (std::uint64_t{lane->queue().number} << 36) + command.seq; }
};

/// The latest predecessor in each other lane, sorted by lane. Never changed, so commands share it.
struct Clock : Counted<Clock> {
    SmallVector<Point, 2> points;
};

struct Blockage {
    Ref<Gate> gate;
    Point command;  ///< The one that names the gate in its wait list.

    explicit operator bool() const { return gate != nullptr; }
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
Position position_of(const Ref<Gate>& gate);

/// What a command waits for, besides its queue's own order.
struct Prerequisites {
    SmallVector<Position, 2> commands;
    SmallVector<Ref<Gate>, 1> gates;
    bool all_earlier = false;  ///< A marker or barrier with no list.
    bool holds_later = false;  ///< A barrier.
};

/// Gives each command of one queue its position.
class QueueOrder {
public:
    QueueOrder(std::uint32_t number, bool in_order);

    void add(SiteId site, NameId kernel, const Prerequisites& prerequisites, Position& position);

    /// Everything enqueued so far.
    Position tail() const { return {{lane_, last_}, outside_}; }
    /// What the next command follows if it has no wait list.
    Position front() const { return in_order_ ? tail() : barrier_; }

    bool in_order() const { return in_order_; }
    void set_in_order(bool in_order);

    Lane& lane() const { return *lane_; }
    /// The chains of an out-of-order queue; those that the host has seen complete may be missing.
    std::span<const Ref<Lane>> chains() const { return chains_; }
    /// Whether the host has seen every command complete.
    bool idle() const;

private:
    [[gnu::noinline]] void add_edges(const Prerequisites& prerequisites, Position& position);
    Ref<Lane> chain_after(const Clock* clock);

    Ref<Lane> lane_;
    bool in_order_;
    Mark last_;
    Ref<const Clock> outside_;  ///< All that the commands so far wait for in other queues.
    Position barrier_;
    Ref<const Clock> after_barrier_;
    std::vector<Ref<Lane>> chains_;
    std::size_t prune_chains_at_ = 0;
};

}  // namespace cleat::model
