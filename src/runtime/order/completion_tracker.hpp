#pragma once

#include "engine_lock.hpp"

namespace cleat::detail {

/// Learns that commands have ended, and retires them: their events settle, and what they kept alive goes.
///
/// A thread that waits does so in the driver itself. Otherwise a worker, the queue's watcher, waits for as
/// long as somebody wants to hear of it. Driver callbacks are not used, since they run inline, go missing
/// and report false success.
class completion_tracker {
public:
    explicit completion_tracker(engine& owner) : engine_(owner) {}

    /// Has a watcher retire commands up to `at`.
    void demand(const point& at);
    /// Waits in the driver and retires commands up to `at`. Does nothing if that is still held.
    void drive(const point& at);
    /// The watcher's task.
    void watch(queue_state& queue);

    /// As demand(), for a submitted command that may have no event.
    void keep_an_eye_on(engine_lock& lock, const point& command);
    /// Waits outside the lock for a submitted command.
    void wait_until_ended(engine_lock& lock, const point& command);
    /// Waits for all of a queue's submitted commands, and throws none of the driver's errors.
    void drain(engine_lock& lock, queue_state& queue);
    /// Waits while a queue has too much in the driver.
    void bound_backlog(engine_lock& lock, queue_state& queue);
    /// Set by a thread that must not sleep now, and will call bound_backlog() itself when it may.
    static inline constinit thread_local bool defers_backlog = false;
    /// Starts a watcher if one is needed, and forgets an abandoned queue once it is done.
    void tend(engine_lock& lock, queue_state& queue);
    /// Asks the driver which checkpoints have ended, so that the watcher need not.
    static void confirm_ended(queue_state& queue);

    /// After a command has failed in the driver, OpenCL promises nothing more of its context. Both need the
    /// lock.
    const failure_ptr& loss() const { return loss_; }
    void lose(cl_int status, const char* call, site where);

private:
    bool let_completions_gather(engine_lock& lock, queue_state& queue);
    void advance(engine_lock& lock, queue_state& queue, sequence number, bool look_ahead = false);
    bool may_delay_flush(const queue_state& queue) const;
    /// Polls, where the driver's wait will not do. Returns the status last seen. `unflushed` is a queue whose
    /// flush has been delayed, or null.
    cl_int poll(cl_event raw, cl_command_queue unflushed) const;
    void retire(engine_lock& lock, queue_state& queue, sequence number);

    engine& engine_;
    failure_ptr loss_;
};

}  // namespace cleat::detail
