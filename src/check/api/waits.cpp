#include "check/api/waits.hpp"
#include "check/twins/twins.hpp"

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

/// `forward` is called with the lock.
template <class Forward>
cl_int wait_for(Call& call, model::Wait wait, Forward forward) {
    Blocked blocked{call, std::move(wait)};
    const cl_int code = forward();
    blocked.returned(code);
    if (!has_waited(code)) return code;
    for (const Position& target : blocked.wait().targets) {
        call.tracker().progress.synchronize(call.thread(), target, call.caller.site);
    }
    Profiler::of(call).after_wait(call);
    return code;
}

}  // namespace

Blocked::Blocked(Call& call, model::Wait wait) : call_{call}, wait_{std::move(wait)} {
    call.tracker().progress.begin_wait(call.caller, wait_);
    const auto pending =
        std::ranges::find_if(wait_.targets, [](const Position& target) { return !target.settled(); });
    protocol::ThreadSlot& slot = *call.state().slot;
    // The command must not see a site's id before its record.
    slot.waiting_for.store(pending == wait_.targets.end() ? 0 : pending->at.command.site,
                           std::memory_order_release);
    slot.waiting_in.store(call.caller.site, std::memory_order_release);
    Executor{call}.take_steps();
    if (call.process().options.profile) Profiler::of(call).before_wait(call);
}

Blocked::~Blocked() {
    call_.tracker().progress.end_wait(wait_);
    call_.state().slot->waiting_in.store(0, std::memory_order_relaxed);
    Twins::after_wait(call_);
}

void Blocked::returned(cl_int code) {
    if (has_waited(code)) {
        Executor{call_}.hold_back(wait_);
    } else {
        Twins::of(call_).running.note_failure(code);
    }
}

cl_int flush(Call& call, decltype(clFlush)* next, cl_command_queue handle) {
    auto* queue = call.tracker().handles.use<Queue>(call.caller, handle);
    if (Executor{call}.stops()) return Executor{call}.code();
    if (queue) call.tracker().progress.flush(call.caller, *queue, true);
    call.unlock();
    return call.result(next(handle));
}

cl_int finish(Call& call, decltype(clFinish)* next, cl_command_queue handle) {
    rules::Tracker& tracker = call.tracker();
    auto* queue = tracker.handles.use<Queue>(call.caller, handle);
    if (Executor{call}.stops()) return Executor{call}.code();
    return call.result(wait_for(call, tracker.progress.finish(call.caller, queue),
                                [&] { return Executor{call}.finish(queue, [&] { return next(handle); }); }));
}

cl_int wait_for_events(Call& call, decltype(clWaitForEvents)* next, cl_uint count, const cl_event* handles) {
    rules::Tracker& tracker = call.tracker();
    model::SmallVector<const Event*, 4> events;
    for (const cl_event handle : list_of(count, handles)) {
        if (auto* event = tracker.handles.use<Event>(call.caller, handle)) events.push_back(event);
    }
    if (Executor{call}.stops()) return Executor{call}.code();

    model::Wait wait = tracker.progress.wait_for_events(call.caller, {events.data(), events.size()});
    return call.result(
        wait_for(call, std::move(wait), [&] { return call.unlocked([&] { return next(count, handles); }); }));
}

cl_int get_event_info(Call& call, decltype(clGetEventInfo)* next, cl_event handle, cl_event_info name,
                      std::size_t room, void* value, std::size_t* size_ret) {
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value)
        return query(call, next, handle, name, room, value, size_ret);
    const Ref<Event> event = call.tracker().handles.use<Event>(call.caller, handle);
    if (Executor{call}.stops()) return Executor{call}.code();
    call.tracker().progress.poll_begins(call.caller);
    const cl_int code = call.unlocked([&] { return next(handle, name, room, value, size_ret); });
    if (code != CL_SUCCESS || !event) return call.result(code);

    auto& status = *static_cast<cl_int*>(value);
    call.tracker().progress.polled(call.caller, *event, status);
    Executor{call}.take_steps();
    status = Executor{call}.status_to_show(status);
    if (status <= CL_COMPLETE) Profiler::of(call).collect(call);
    return code;
}

cl_int set_user_event_status(Call& call, decltype(clSetUserEventStatus)* next, cl_event handle,
                             cl_int status) {
    auto* event = call.tracker().handles.use<Event>(call.caller, handle);
    if (Executor{call}.stops()) return Executor{call}.code();
    // First, since callbacks can run inside the driver's call.
    if (event) call.tracker().progress.set_user_event(call.caller, *event, status);
    const cl_int code = call.unlocked([&] { return next(handle, status); });
    Executor{call}.take_steps();
    return call.result(code);
}

}  // namespace cleat::intercept
