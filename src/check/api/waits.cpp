#include "check/api/waits.hpp"

#include <memory>

namespace cleat::intercept {
namespace {

using model::Event;
using model::Position;
using model::Queue;
using model::Ref;

/// A wait that ends in a failed command has still waited.
bool has_waited(cl_int code) {
    return code == CL_SUCCESS || code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

template <class Forward>
cl_int wait_for(Call& call, rules::Wait wait, Forward forward) {
    Blocked blocked{call, std::move(wait)};
    const cl_int code = call.unlocked(forward);
    blocked.returned(code);
    if (!has_waited(code)) return code;
    for (const Position& target : blocked.wait().targets) {
        call.checker().synchronize(call.thread(), target, call.caller.site);
    }
    call.process().profiler.collect(call);
    return code;
}

}  // namespace

Blocked::Blocked(Call& call, rules::Wait wait) : call_{call}, wait_{std::move(wait)} {
    call.checker().begin_wait(call.caller, wait_);
    const auto pending =
        std::ranges::find_if(wait_.targets, [](const Position& target) { return !target.settled(); });
    protocol::ThreadSlot& slot = *call.state().slot;
    slot.waiting_for.store(pending == wait_.targets.end() ? 0 : pending->at.command.site,
                           std::memory_order_relaxed);
    slot.waiting_in.store(call.caller.site, std::memory_order_relaxed);
}

Blocked::~Blocked() {
    call_.checker().end_wait(wait_);
    call_.state().slot->waiting_in.store(0, std::memory_order_relaxed);
}

void Blocked::returned(cl_int code) {
    if (!has_waited(code)) return;
    Process& process = call_.process();
    ++process.held_waits;
    while (const auto deadline = process.checker.flushes.hold_until(wait_)) call_.sleep_until(*deadline);
    --process.held_waits;
    process.delayed_callbacks.let_catch_up(call_);
}

void probe_backlog(Call& call, const Ref<Queue>& queue) {
    struct Probe {
        Ref<Queue> queue;
        model::Seq length;
    };
    const auto on_reached = [](cl_event, cl_int, void* data) {
        const Session session;
        const std::unique_ptr<Probe> probe{static_cast<Probe*>(data)};
        probe->queue->finished_on_device = std::max(probe->queue->finished_on_device, probe->length);
    };
    auto* const probe = new Probe{queue, queue->order.chain().last};
    auto* const handle = static_cast<cl_command_queue>(const_cast<void*>(queue->handle));
    const bool registered = call.ask_driver([&] {
        cl_event marker = nullptr;
        if (clEnqueueMarker(handle, &marker) != CL_SUCCESS) return false;
        const cl_int code = clSetEventCallback(marker, CL_COMPLETE, on_reached, probe);
        clReleaseEvent(marker);
        return code == CL_SUCCESS;
    });
    if (!registered) delete probe;
}

cl_int flush(Call& call, decltype(clFlush)* next, cl_command_queue handle) {
    auto* queue = call.checker().handles.use<Queue>(call.caller, handle);
    if (call.refused()) return call.caller.refusal;
    if (queue) call.checker().flush(call.caller, *queue);
    call.unlock();
    return call.result(next(handle));
}

cl_int finish(Call& call, decltype(clFinish)* next, cl_command_queue handle) {
    rules::Checker& checker = call.checker();
    auto* queue = checker.handles.use<Queue>(call.caller, handle);
    if (call.refused()) return call.caller.refusal;
    rules::Wait wait{call.caller.site};
    if (queue) {
        wait.targets.push_back(queue->order.tail());
        checker.advice.waiting(call.caller, wait, queue->profiling || !queue->order.in_order());
        checker.advice.finishing(call.caller, *queue);
        checker.flush(call.caller, *queue);
    }
    return call.result(wait_for(call, std::move(wait), [&] { return next(handle); }));
}

cl_int wait_for_events(Call& call, decltype(clWaitForEvents)* next, cl_uint count, const cl_event* handles) {
    rules::Checker& checker = call.checker();
    model::SmallVector<Event*, 4> events;
    for (const cl_event handle : list_of(count, handles)) {
        if (auto* event = checker.handles.use<Event>(call.caller, handle)) events.push_back(event);
    }
    if (call.refused()) return call.caller.refusal;

    rules::Wait wait{call.caller.site};
    bool needed = false;
    for (const Event* event : events) {
        if (event->position) wait.targets.push_back(event->position);
        Queue* queue = event->queue();
        needed = needed || !queue || event->polled || queue->profiling || !queue->order.in_order();
        if (queue) checker.flush(call.caller, *queue);
    }
    // The event of an unknown extension's command stands for work that cleat cannot name.
    if (wait.targets.size() < events.size() && checker.model.has_blind_spot)
        checker.lose_sight(call.caller, nullptr);
    checker.advice.waiting(call.caller, wait, needed);
    return call.result(wait_for(call, std::move(wait), [&] { return next(count, handles); }));
}

cl_int get_event_info(Call& call, decltype(clGetEventInfo)* next, cl_event handle, cl_event_info name,
                      std::size_t room, void* value, std::size_t* size_ret) {
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value)
        return query(call, next, handle, name, room, value, size_ret);
    const Ref<Event> event = call.checker().handles.use<Event>(call.caller, handle);
    if (call.refused()) return call.caller.refusal;
    const cl_int code = call.unlocked([&] { return next(handle, name, room, value, size_ret); });
    if (code != CL_SUCCESS || !event) return call.result(code);

    auto& status = *static_cast<cl_int*>(value);
    status = call.checker().polled(call.caller, *event, status);
    return code;
}

cl_int set_user_event_status(Call& call, decltype(clSetUserEventStatus)* next, cl_event handle,
                             cl_int status) {
    auto* event = call.checker().handles.use<Event>(call.caller, handle);
    if (call.refused()) return call.caller.refusal;
    // First, since callbacks can run inside the driver's call.
    if (event) call.checker().set_user_event(call.caller, *event, status);
    call.unlock();
    return call.result(next(handle, status));
}

}  // namespace cleat::intercept
