// A queue as the engine sees it. The engine's lock guards everything here that is not const.
#pragma once

#include "command_event.hpp"
#include "runtime/commands/command.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <deque>

namespace cleat::detail {

/// What some submitted commands keep alive until they end.
struct keep_alive {
    /// Host memory, and driver objects that the driver cannot be trusted to keep.
    std::vector<std::shared_ptr<void>> objects;
    /// The size of that host memory, and of buffers that they are the first to use.
    std::size_t bytes = 0;
    /// The events of batched launches, which end with the next checkpoint.
    std::vector<std::shared_ptr<command_event>> batched_events;
};

/// A submitted command that has a driver event, and so can be waited for. It stands in for the
/// commands before it that have none.
struct checkpoint {
    std::shared_ptr<command_event> event;
    /// For all commands since the checkpoint before.
    keep_alive kept;
    /// Commands of other queues that it waits for.
    std::vector<point> producers;
    /// It has been waited for and has succeeded, so retiring it needs no more of the driver.
    bool confirmed = false;

    sequence number() const { return event->at.number; }
};

enum class direction { up, down };

/// How far a queue has got. Each command is issued to cleat, submitted to the driver, and completed, so
/// completed <= flushed <= submitted <= issued. Those that are issued and not submitted are held.
class queue_state : public std::enable_shared_from_this<queue_state> {
public:
    /// `part` is set if the queue is on a part of the context's device.
    queue_state(owned<cl_command_queue> raw, const queue_options& chosen, device part, bool unordered)
        : sub_device(std::move(part)), native(std::move(raw)), options(chosen), out_of_order(unordered) {}

    /// Not every driver keeps it alive for its queues.
    const device sub_device;
    const owned<cl_command_queue> native;
    const queue_options options;
    const bool out_of_order;

    sequence issued() const { return issued_; }
    sequence submitted() const { return submitted_; }
    sequence flushed() const { return flushed_; }
    sequence completed() const { return completed_; }
    /// Somebody needs to hear of completions up to here.
    sequence wanted() const { return wanted_; }
    /// The last command whose end can be learnt without a new marker.
    sequence marked() const { return checkpoints_.empty() ? completed_ : checkpoints_.back().number(); }

    bool has_held() const { return issued_ > submitted_; }
    point at(sequence number) { return {shared_from_this(), number}; }

    /// Counts a command that went straight to the driver.
    void count_direct() {
        assert(!has_held());
        issued_ = ++submitted_;
    }
    /// Counts a held command. Those from `number` on move back by one.
    void count_held(sequence number);
    /// Counts the next command, held or not, as submitted.
    void count_submitted() { issued_ = std::max(issued_, ++submitted_); }
    void want(sequence number) { wanted_ = std::max(wanted_, number); }

    cl_int flush();
    /// Makes the end of all submitted commands something to wait for.
    void mark_tail(engine& owner, site where);
    bool try_mark_tail(engine& owner);
    /// Makes the last submitted command's event stand in for all those that have none.
    void add_checkpoint(std::shared_ptr<command_event> event, std::vector<point> producers = {});

    const std::deque<checkpoint>& checkpoints() const { return checkpoints_; }
    /// The first checkpoint that ends with or after a command, or null.
    const checkpoint* checkpoint_covering(sequence number) const;
    /// Checkpoints are confirmed in order.
    std::deque<checkpoint>::iterator first_unconfirmed();
    checkpoint take_first_checkpoint();
    /// Counts commands as ended, once their checkpoints are taken. Returns what can be let go besides.
    keep_alive count_completed(sequence number);

    /// What the commands keep alive that no checkpoint covers yet.
    const keep_alive& unmarked() const { return unmarked_; }
    bool has_batched_events() const { return !unmarked_.batched_events.empty(); }
    std::size_t pending_bytes() const { return pending_bytes_; }
    void keep(const std::shared_ptr<void>& object) { unmarked_.objects.push_back(object); }
    void keep_bytes(std::size_t bytes);
    void keep_batched(std::shared_ptr<command_event> event) {
        unmarked_.batched_events.push_back(std::move(event));
    }

    bool next_is_wanted() const {
        return wanted_ > completed_ && (!checkpoints_.empty() || has_batched_events());
    }

    /// Whether a command given now would come after `other` with no wait list.
    bool follows(const point& other) const {
        if (!other.queue || other.queue.get() == this || other.number <= other.queue->completed_) return true;
        return std::any_of(followed_.begin(), followed_.end(), [&](const point& known) {
            return known.queue == other.queue && known.number >= other.number;
        });
    }
    void note_followed(const point& other);
    void forget_followed() { followed_.clear(); }

    /// A driver queue for each direction, made on demand, in which transfers overlap this one's kernels.
    std::array<std::shared_ptr<queue_state>, 2> transfer_queues;
    /// Others have the raw queue, and may enqueue on it unseen.
    bool shared = false;
    /// No handle is left, so no command can follow.
    bool abandoned = false;

    bool has_watcher = false;
    event_batching batching;
    /// The events of the latest batches, oldest first. They outlast their continuations, so that the
    /// launching thread releases them and not one that would have to fight it for the driver.
    std::array<std::shared_ptr<command_event>, 3> spent_groups;

    /// For a scheduler's queue: why commands were skipped since the scheduler last asked.
    std::optional<failure_ptr> skip_reason;
    /// The most work-items of a launch since a scheduler last asked. It is a hint, and needs no lock.
    std::atomic<std::size_t> widest_launch = 0;

    void note_width(std::size_t items) {
        if (items > widest_launch.load(std::memory_order_relaxed)) widest_launch = items;
    }

private:
    bool is_consistent() const;

    sequence issued_ = 0;
    sequence submitted_ = 0;
    sequence flushed_ = 0;
    sequence completed_ = 0;
    sequence wanted_ = 0;

    std::deque<checkpoint> checkpoints_;
    keep_alive unmarked_;
    std::size_t pending_bytes_ = 0;
    /// For each other queue, the latest command that the driver already orders this one after.
    std::vector<point> followed_;
};

inline bool is_held(const point& command) { return command.number > command.queue->submitted(); }

inline bool has_ended(const point& command) {
    return !command.queue || command.number <= command.queue->completed();
}

/// Adds a point to a list that keeps only the latest of each queue.
inline void keep_latest(std::vector<point>& points, const point& added) {
    for (point& known : points) {
        if (known.queue == added.queue) {
            known.number = std::max(known.number, added.number);
            return;
        }
    }
    points.push_back(added);
}

}  // namespace cleat::detail
