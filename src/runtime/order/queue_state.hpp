// A queue as the engine sees it. The engine's lock guards everything here that is not const.
#pragma once

#include "runtime/commands/command.hpp"

#include <algorithm>
#include <array>
#include <deque>

namespace cleat::detail {

class engine;
struct queue_state;

/// Commands are numbered from 1 in the order a queue is given them, whether held or not.
using sequence = std::uint64_t;

/// The end of one command.
struct point {
    std::shared_ptr<queue_state> line;
    sequence number = 0;
};

/// The event of a command. A command that nothing observes has none.
class command_event final : public event_state {
public:
    command_event(std::shared_ptr<engine> runner, point position, site caller);

    void conclude(failure_ptr problem) override;
    void demand() override;
    prerequisites needs() override;
    cl_event native(site caller) override;
    cl_event timed_event(site caller) override;

    const std::shared_ptr<engine> owner;
    const point at;
    const site where;
    owned<cl_event> driver_event;
    /// For a launch that has no driver event of its own: the one that covers it, once there is one.
    std::shared_ptr<command_event> stand_in;
    std::function<void()> epilogue;
    /// What a foreign call left in its slot.
    owned<cl_event> foreign_event;
    /// Set if the command never reaches the driver. Unlike failed(), dependents can trust it at once.
    failure_ptr skipped;

private:
    void drive() override;
};

/// What some submitted commands keep alive until they end.
struct keep_alive {
    /// Host memory, and driver objects that the driver cannot be trusted to keep.
    std::vector<std::shared_ptr<void>> objects;
    /// The size of that host memory, and of buffers that they are the first to use.
    std::size_t bytes = 0;
    /// The events of launches in a stream, which end with the next checkpoint.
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

/// A command that cannot be submitted yet, with copies of all it needs. Or a gate.
struct held_command {
    /// Its spans point into the members below.
    command what;
    std::vector<access> accesses;
    std::vector<event> after;
    std::vector<std::shared_ptr<memory_state>> memory;
    std::vector<point> dependencies;
    std::shared_ptr<command_event> observer;
    /// Set if it is never to run.
    failure_ptr cancel_reason;
    /// The thread that is letting it go, while that is outside the lock, as for a foreign call.
    std::thread::id caller;
};

enum class direction { up, down };

/// completed <= submitted <= issued. The commands past `submitted` are `held`.
struct queue_state : std::enable_shared_from_this<queue_state> {
    /// Set if the queue is on a part of the context's device. Not every driver keeps that alive for its
    /// queues.
    device sub_device;
    owned<cl_command_queue> native;
    queue_options options;
    bool out_of_order = false;

    sequence issued = 0;
    sequence submitted = 0;
    sequence flushed = 0;
    sequence completed = 0;
    /// Somebody needs to hear of completions up to here.
    sequence wanted = 0;

    std::deque<checkpoint> checkpoints;
    std::deque<held_command> held;
    /// For each other queue, the latest command that the driver already orders this one after.
    std::vector<point> followed;

    std::size_t pending_bytes = 0;
    /// For the commands that no checkpoint covers yet.
    keep_alive unmarked;

    /// A driver queue for each direction, made on demand, in which transfers overlap this one's kernels.
    std::array<std::shared_ptr<queue_state>, 2> transfer_queues;
    /// Others have the raw queue, and may enqueue on it unseen.
    bool shared = false;

    bool has_watcher = false;
    event_batching stream;
    /// The events of a stream's latest groups, oldest first. They outlast their continuations, so that the
    /// launching thread releases them and not one that would have to fight it for the driver.
    std::array<std::shared_ptr<command_event>, 3> spent_groups;
    /// No handle is left, so no command can follow.
    bool abandoned = false;

    /// The most work-items of a launch since a scheduler last asked. It is a hint, and needs no lock.
    std::atomic<std::size_t> widest_launch = 0;

    void note_width(std::size_t items) {
        if (items > widest_launch.load(std::memory_order_relaxed)) widest_launch = items;
    }

    /// The last command whose end can be learnt without a new marker.
    sequence marked() const { return checkpoints.empty() ? completed : checkpoints.back().number(); }

    /// Makes the last submitted command's event stand in for all those that have none.
    void add_checkpoint(std::shared_ptr<command_event> event, std::vector<point> producers = {}) {
        for (const auto& batched : unmarked.batched_events) batched->stand_in = event;
        checkpoints.push_back({std::move(event), std::exchange(unmarked, {}), std::move(producers)});
    }

    bool next_is_wanted() const {
        return wanted > completed && (!checkpoints.empty() || !unmarked.batched_events.empty());
    }

    /// The first checkpoint that ends with or after a command, or null.
    const checkpoint* checkpoint_covering(sequence number) const {
        const auto found = std::partition_point(checkpoints.begin(), checkpoints.end(),
                                                [&](const checkpoint& one) { return one.number() < number; });
        return found == checkpoints.end() ? nullptr : &*found;
    }

    /// Checkpoints are confirmed in order.
    auto first_unconfirmed() {
        return std::partition_point(checkpoints.begin(), checkpoints.end(),
                                    [](const checkpoint& one) { return one.confirmed; });
    }

    /// Whether a command given now would come after `other` with no wait list.
    bool follows(const point& other) const {
        if (!other.line || other.line.get() == this || other.number <= other.line->completed) return true;
        return std::any_of(followed.begin(), followed.end(), [&](const point& known) {
            return known.line == other.line && known.number >= other.number;
        });
    }
};

inline bool has_ended(const point& command) {
    return !command.line || command.number <= command.line->completed;
}

/// Adds a point to a list that keeps only the latest of each queue.
inline void keep_latest(std::vector<point>& points, const point& added) {
    for (point& known : points) {
        if (known.line == added.line) {
            known.number = std::max(known.number, added.number);
            return;
        }
    }
    points.push_back(added);
}

}  // namespace cleat::detail
