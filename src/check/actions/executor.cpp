#include "check/actions/executor.hpp"

#include "check/actions/delayed_callbacks.hpp"
#include "check/actions/held_queue.hpp"
#include "check/actions/profiler.hpp"
#include "check/actions/stand_ins.hpp"

namespace cleat::intercept {

void Executor::hold_back(const model::Wait& wait) {
    for (;;) {
        session_.tracker().progress.wait_returning(caller_, wait);
        const model::Time until = std::exchange(plan_.hold_until, 0);
        if (until == 0) break;
        session_.sleep_until(until);
    }
    if (auto* stand_ins = session_.process().notes.find<StandIns>()) stand_ins->retire_due(session_, caller_);
    if (auto* delayed = session_.process().notes.find<DelayedCallbacks>()) delayed->let_catch_up(session_);
}

void Executor::time(const model::Command& command) {
    Profiler& profiler = Profiler::of(session_);
    if (is_timed_) {
        profiler.follow(session_, *event_, event_ != &own_event_, command, plan_.time_record);
    } else if (!profiler.follow_without_event(session_, command)) {
        return;
    }
    if (command.request.blocking) profiler.after_wait(session_);
}

void Executor::probe(const model::Queue& queue) {
    struct Probe {
        model::Ref<const model::Queue> queue;
        model::Seq length;
    };
    const auto on_reached = [](cl_event, cl_int, void* data) {
        const Session session;
        const std::unique_ptr<Probe> probe{static_cast<Probe*>(data)};
        rules::ProgressTracker::reached_on_device(*probe->queue, probe->length);
    };
    auto* const probe = new Probe{&queue, queue.order.chain().last};
    auto* const handle = handle_of<cl_command_queue>(queue);
    const bool registered = session_.ask_driver([&] {
        cl_event marker = nullptr;
        if (clEnqueueMarker(handle, &marker) != CL_SUCCESS) return false;
        const cl_int code = clSetEventCallback(marker, CL_COMPLETE, on_reached, probe);
        clReleaseEvent(marker);
        return code == CL_SUCCESS;
    });
    if (!registered) delete probe;
}

}  // namespace cleat::intercept
