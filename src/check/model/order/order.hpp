// The order of commands, as vector clocks over chains.
#pragma once

#include <span>
#include <vector>

#include "check/model/order/clock.hpp"

namespace cleat::model {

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
    bool blocked() const { return first_before(Stage::unblocked) != nullptr; }
    bool aborted() const {
        return UserEventState::cancellations != 0 && at &&
               (is_aborted(at) || (after && after->has_aborted()));
    }
    /// The host has synchronized with the command, or cancelled it.
    bool settled() const { return !at || at.synchronized() || aborted(); }
    /// This command or a predecessor, if nobody has flushed it.
    const Point* unflushed() const { return first_before(Stage::flushed); }

    const Point* first_before(Stage stage) const {
        if (at && !has_reached(at, stage)) return &at;
        return after ? after->find_before(stage, [](const Point&) { return true; }) : nullptr;
    }

    /// Makes `earlier` a predecessor.
    void follow(const Position& earlier);
    void synchronize(ThreadId by) const;
    void see_complete() const;

    /// Visits this command, and the latest predecessor in each chain that has not reached the stage.
    template <class Visit>
    void for_each_before(Stage stage, Visit&& visit) const {
        if (at) visit(at);
        if (after) after->find_before(stage, [&](const Point& point) { return visit(point), false; });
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

    /// Stands for a command that is yet to be added: it has the predecessors that the command would have.
    Position preview(const Prerequisites& prerequisites) const;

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
    Ref<const Clock> outside_;  ///< All that the commands so far wait for in other chains.

    Position barrier_;
    Ref<const Clock> after_barrier_;
    std::vector<Ref<Chain>> chains_;
    std::size_t prune_chains_at_ = 0;
};

}  // namespace cleat::model
