#pragma once

#include "completion_tracker.hpp"
#include "held_commands.hpp"
#include "runtime/devices/device_traits.hpp"
#include "runtime/memory/device_heap.hpp"
#include "runtime/memory/host_heap.hpp"
#include "shared_trackers.hpp"
#include "submitter.hpp"

namespace cleat::detail {

struct program_copy;

/// The queues of one context, and the parts that take their commands from issue() to their end.
///
/// One lock guards all of the parts, queues and memory tracks, since a command can touch any of them. Under
/// it, the driver is only called in ways that do not block, and the user's code is never called. A function
/// that takes an engine_lock needs it held, and may let go of it for a while.
class engine : public std::enable_shared_from_this<engine> {
public:
    engine(owned<cl_context> raw, cleat::device chosen, const context_options& options);

    const cleat::device target;
    /// A part of the target that the raw context has too. A scheduler sets it before the context is used.
    cleat::device sub_device;
    const owned<cl_context> native;
    const device_traits traits;
    /// For data that outlives the context. shut_down() calls them outside the lock: the first while commands
    /// are still taken, and the second once all have ended.
    std::function<void()> on_closing, on_closed;
    device_heap device_memory;
    host_heap host_memory;
    const std::shared_ptr<detail::dispatcher> dispatcher;

    held_commands held{*this};
    submitter submission{*this};
    completion_tracker completions{*this};
    detail::shared_trackers shared_trackers;
    std::size_t open_mappings = 0;

    bool is_closed() const { return closed_.load(std::memory_order_relaxed); }
    void require_open(site where) const;

    void add_queue(std::shared_ptr<queue_state> queue);
    void abandon_queue(queue_state& queue) noexcept;
    /// One of a queue's transfer queues, or the queue itself if it cannot use one now.
    queue_state& transfer_queue_of(queue_state& queue, direction way, site where);
    /// Takes note that others get the raw queue. Returns whether it has yet to catch up with its transfer
    /// queues.
    bool share_queue(queue_state& queue, site where);

    /// These two need the lock.
    const std::vector<std::shared_ptr<queue_state>>& queues() const { return queues_; }
    void forget_queue(engine_lock& lock, queue_state& queue);

    /// Submits a command or holds it. The result is null unless the command is observed.
    std::shared_ptr<command_event> issue(queue_state& queue, command& what);

    std::shared_ptr<command_event> new_event(point at, site where) {
        return make_recycled<command_event>(shared_from_this(), std::move(at), where);
    }
    /// The event that a command's caller gets.
    std::shared_ptr<command_event> observer_for(const command& what, point at);
    /// Null unless it is a command of this context, which the driver can wait for in cleat's place.
    const command_event* as_own_command(const event& any) const;

    /// The order that all kernels of a name share, or null if the driver needs none.
    launch_order* launch_order_of(const std::string& kernel_name);
    /// Holds it until all of the context's commands have ended.
    void keep_until_closed(std::shared_ptr<const program_copy> copy);

    /// Has the workers see all submitted commands to their end. Returns false if the lock stays taken.
    bool demand_all(std::chrono::microseconds patience);
    /// Cancels what is held for the user, waits for the rest, and refuses new commands.
    void shut_down();

    /// The lock, for a short stretch that puts nothing off.
    std::unique_lock<std::mutex> bare_lock() { return lock_eagerly(mutex_, traits.spin); }

private:
    std::vector<point> find_dependencies(const queue_state& queue, const command& what,
                                         const held_tails& overtaken);

    std::mutex mutex_;
    std::atomic<bool> closed_ = false;
    std::vector<std::shared_ptr<queue_state>> queues_;
    std::shared_ptr<const program_copy> program_copy_;
};

inline engine_lock::engine_lock(engine& owner) : owner_(owner), lock_(owner.bare_lock()) {}
inline void engine_lock::lock() { lock_ = owner_.bare_lock(); }

}  // namespace cleat::detail
