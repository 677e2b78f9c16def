#pragma once

#include "runtime/order/queue_state.hpp"

namespace cleat::detail {

struct queue_lease;
struct queue_view;

/// One context's part in the *moves* that cleat makes by itself: between contexts, and for arrays.
///
/// A move must neither be cancelled with a queue of the user's, nor wait for an unrelated move that is held.
/// So each goes to a *lane*, a hidden queue that holds nothing but what it has to follow anyway. Lanes are
/// cheap, since all of one direction share a driver queue.
class transit {
public:
    explicit transit(engine& owner) : engine_(owner) {}

    /// For a move that reads or writes `memory`. `giver` is the user's queue, if the move is in that one's
    /// order. Needs the transit_lock.
    queue_view lane(direction way, const memory_state& memory, site where,
                    const queue_state* giver = nullptr);

    /// Starts the moves that nothing depends on yet. Needs that lock too.
    void flush();

    /// Takes note of a move that keeps that much host memory until it ends.
    void note(const event& move, std::size_t bytes);

    /// Sleeps while too many moves are unfinished, or for one if `in_any_case`. Returns whether it did.
    /// It never waits for one that needs the user.
    bool catch_up(bool in_any_case);
    bool is_far_behind() const { return is_far_behind_.load(std::memory_order_relaxed); }

    /// Waits for all moves that can end, so that the context's end does not cancel what waits for them.
    void finish();
    void close();

private:
    struct unfinished {
        event_ptr move;
        std::size_t bytes;
    };
    struct known_lane {
        std::shared_ptr<queue_lease> lease;
        /// The track and the giver of its last move. Only for comparing.
        std::pair<const void*, const void*> purpose;
    };
    struct lanes {
        owned<cl_command_queue> native;
        std::vector<known_lane> all;
    };

    /// These two need the mutex.
    void forget_ended(std::vector<event_ptr>& ended);
    bool has_too_many() const;

    engine& engine_;
    std::array<lanes, 2> lanes_;

    std::mutex mutex_;
    std::deque<unfinished> unfinished_;
    std::size_t bytes_ = 0;
    std::atomic<bool> is_far_behind_ = false;
};

/// Gives a command to a lane, outside any scope of the user's.
event issue_move(const queue_view& lane, command what);

/// Sleeps while the queue or its context's moves are too far behind, unless the transit_lock is held.
/// Whoever has given commands under that lock calls it afterwards.
void pace(const queue_view& queue);

}  // namespace cleat::detail
