#include "check/actions/queue_probe.hpp"

#include "check/process/opencl.hpp"

namespace cleat::intercept {

void probe(Session& session, const model::Queue& queue) {
    struct Probe {
        model::Ref<const model::Queue> queue;
        model::Seq length;
    };
    const auto on_reached = [](cl_event, cl_int, void* data) {
        const Session locked;
        const std::unique_ptr<Probe> probe{static_cast<Probe*>(data)};
        rules::ProgressTracker::reached_on_device(*probe->queue, probe->length);
    };
    auto* const probe = new Probe{&queue, queue.order.chain().last};
    auto* const handle = handle_of<cl_command_queue>(queue);
    const bool registered = session.ask_driver([&] {
        cl_event marker = nullptr;
        if (clEnqueueMarker(handle, &marker) != CL_SUCCESS) return false;
        const cl_int code = clSetEventCallback(marker, CL_COMPLETE, on_reached, probe);
        clReleaseEvent(marker);
        return code == CL_SUCCESS;
    });
    if (!registered) delete probe;
}

}  // namespace cleat::intercept
