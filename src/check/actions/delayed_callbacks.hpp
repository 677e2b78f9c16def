#pragma once

#include <list>
#include <memory>

#include "check/process/opencl.hpp"
#include "check/rules/waits.hpp"

namespace cleat::intercept {

class Session;

struct EventCallback {
    void(CL_CALLBACK* function)(cl_event, cl_int, void*) = nullptr;
    void* data = nullptr;
    model::Ref<rules::Observer> observer;
    cl_event event = nullptr;
    cl_int status = 0;

    void deliver(Session& session) const;
};

/// Delivers the completion callbacks that missing-flush held back, and times their grace.
///
/// It has a thread of its own, since delivering inside the program's clFlush could deadlock on a lock
/// that the program holds. The thread lives only while there is something to hold back.
class DelayedCallbacks {
public:
    /// A callback is now held, though the driver may never call it.
    void start();

    /// Whether callbacks are waiting or running here. Later ones queue up behind, to keep their order.
    bool busy() const;
    bool has_parked() const { return !parked_.empty(); }
    void park(Session& session, std::unique_ptr<EventCallback> callback);

    /// Gives released callbacks a moment to run: on some drivers they have when a wait returns.
    void let_catch_up(Session& session);

private:
    void run();
    void deliver_released(Session& session);

    std::list<std::unique_ptr<EventCallback>> parked_;
    bool running_ = false;
    model::Ref<rules::Observer> in_delivery_;
    bool stuck_ = false;  ///< The callback being delivered has outlasted a wait for it.
};

}  // namespace cleat::intercept
