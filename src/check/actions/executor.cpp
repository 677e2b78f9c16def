#include "check/actions/executor.hpp"

#include "check/actions/delayed_callbacks.hpp"
#include "check/actions/profiler.hpp"

namespace cleat::intercept {

void Executor::hold_back(const model::Wait& wait) {
    for (;;) {
        call_.tracker().progress.wait_returning(call_.caller, wait);
        const model::Time until = std::exchange(plan_.hold_until, 0);
        if (until == 0) break;
        call_.sleep_until(until);
    }
    if (auto* delayed = call_.process().notes.find<DelayedCallbacks>()) delayed->let_catch_up(call_);
}

void Executor::time(const model::Command& command) {
    Profiler& profiler = Profiler::of(call_);
    profiler.follow(call_, *event_, event_ != &own_event_, command, plan_.time_record);
    if (command.request.blocking) profiler.after_wait(call_);
}

void Executor::probe(const model::Ref<model::Queue>& queue) {
    struct Probe {
        model::Ref<model::Queue> queue;
        model::Seq length;
    };
    const auto on_reached = [](cl_event, cl_int, void* data) {
        const Session session;
        const std::unique_ptr<Probe> probe{static_cast<Probe*>(data)};
        rules::ProgressTracker::reached_on_device(*probe->queue, probe->length);
    };
    auto* const probe = new Probe{queue, queue->order.chain().last};
    auto* const handle = static_cast<cl_command_queue>(const_cast<void*>(queue->handle));
    const bool registered = call_.ask_driver([&] {
        cl_event marker = nullptr;
        if (clEnqueueMarker(handle, &marker) != CL_SUCCESS) return false;
        const cl_int code = clSetEventCallback(marker, CL_COMPLETE, on_reached, probe);
        clReleaseEvent(marker);
        return code == CL_SUCCESS;
    });
    if (!registered) delete probe;
}

}  // namespace cleat::intercept
