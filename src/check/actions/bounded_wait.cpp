#include "check/actions/bounded_wait.hpp"

#include <thread>

#include "check/process/ask.hpp"

namespace cleat::intercept {

void flush(Session& session, const model::Queue& queue) {
    const HeldQueue held{session, queue};
    if (held.get()) session.ask_driver([&] { return clFlush(held.get()); });
}

BoundedWait::BoundedWait(Session& session, model::Time patience, bool may_hold_locks)
    : session_{session},
      deadline_{session.process().host.now() + patience},
      may_hold_locks_{may_hold_locks} {}

void BoundedWait::flush_predecessors(const model::Position& command) {
    model::SmallVector<model::Ref<const model::Queue>, 2> queues;
    command.for_each_before(model::Stage::flushed, [&](const model::Point& point) {
        const model::Queue* queue = session_.known().queue_of(point);
        if (queue && std::ranges::count(queues, queue, &model::Ref<const model::Queue>::get) == 0)
            queues.emplace_back(queue);
    });
    for (const auto& queue : queues) flush(session_, *queue);
}

bool BoundedWait::for_command(const model::Position& command, cl_event event) {
    flush_predecessors(command);
    const model::Ref<const model::Queue> queue = session_.known().queue_of(command.at);
    const bool in_order = queue && queue->order.in_order();
    if (!for_event(event, in_order ? queue.get() : nullptr)) return false;
    if (in_order) rules::ProgressTracker::reached_on_device(*queue, command.at.command.seq);
    return true;
}

bool BoundedWait::for_queue(const model::Queue& queue) {
    const model::Position tail = queue.order.tail();
    cl_event marker = nullptr;
    if (const HeldQueue held{session_, queue}; held.get()) {
        session_.ask_driver([&] {
            clEnqueueMarker(held.get(), &marker);
            return clFlush(held.get());
        });
    }
    flush_predecessors(tail);
    // A queue that is released was probed before that.
    if (!marker) return until([&] { return queue.has_finished(tail.at); });
    const bool has_ended = for_event(marker, &queue);
    session_.ask_driver([&] { return clReleaseEvent(marker); });
    if (has_ended) rules::ProgressTracker::reached_on_device(queue, tail.at.command.seq);
    return has_ended;
}

bool BoundedWait::for_event(cl_event event, const model::Queue* queue) {
    bool has_ended = false;
    until([&] {
        has_ended = session_.ask_driver([&] {
            const auto status = ask<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
            // Only a wait makes the results visible.
            if (status == CL_COMPLETE) clWaitForEvents(1, &event);
            return status <= CL_COMPLETE;
        });
        return has_ended || (queue && is_gated(*queue));
    });
    return has_ended;
}

bool BoundedWait::until(const std::function<bool()>& is_over) {
    constexpr model::Time spin_ns = 200'000;
    constexpr model::Time longest_pause_ns = 1'000'000;
    constexpr model::Time time_over_pause = 32;
    ProcessHost& host = session_.process().host;
    const model::Time start = host.now();
    for (model::Time no_callback_at = start; !is_over();) {
        const model::Time now = host.now();
        if (!may_hold_locks_ || session_.known().running_callbacks == 0) no_callback_at = now;
        has_run_out_ =
            now >= deadline_ || now - no_callback_at >= session_.process().options.short_patience_ns();
        if (has_run_out_) return false;
        session_.unlocked([waited = now - start, longest_pause_ns] {
            if (waited < spin_ns) return std::this_thread::yield();
            std::this_thread::sleep_for(
                std::chrono::nanoseconds{std::min(waited / time_over_pause, longest_pause_ns)});
        });
    }
    return true;
}

}  // namespace cleat::intercept
