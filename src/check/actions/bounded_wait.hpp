#pragma once

#include "check/actions/held_queue.hpp"

namespace cleat::intercept {

void flush(Session& session, const model::Queue& queue);

/// A repair's wait for the device. It polls, since a blocking call could not be broken off. Each function
/// tells whether what it waited for has ended.
class BoundedWait {
public:
    /// `may_hold_locks` is for a thread in the middle of the program's work. A callback that takes long may
    /// then be waiting for that thread, and hold up the driver.
    BoundedWait(Session& session, model::Time patience, bool may_hold_locks);

    /// Nobody may have set a callback on the event: Rusticl locks an event while one runs.
    bool for_command(const model::Position& command, cl_event event);
    /// For all that the queue holds now.
    bool for_queue(const model::Queue& queue);
    /// It leaves off if `queue` comes to wait for a user event, which another thread may have put before the
    /// event.
    bool for_event(cl_event event, const model::Queue* queue = nullptr);
    /// `is_over` is called with the lock.
    bool until(const std::function<bool()>& is_over);

    bool has_run_out() const { return has_run_out_; }

private:
    void flush_predecessors(const model::Position& command);

    Session& session_;
    model::Time deadline_;
    bool may_hold_locks_;
    bool has_run_out_ = false;
};

}  // namespace cleat::intercept
