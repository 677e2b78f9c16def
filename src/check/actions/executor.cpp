#include "check/actions/executor.hpp"

#include "check/actions/bounded_wait.hpp"
#include "check/actions/delayed_callbacks.hpp"
#include "check/actions/exit_hooks.hpp"
#include "check/actions/held_queue.hpp"
#include "check/actions/profiler.hpp"
#include "check/actions/releases.hpp"
#include "check/actions/stand_ins.hpp"
#include "check/process/ask.hpp"
#include "check/process/quirks.hpp"

namespace cleat::intercept {
namespace {

void unmap(Session& session, const model::Steps::Unmap& step, BoundedWait& wait) {
    auto* const memory = handle_of<cl_mem>(*step.memory);
    const model::Mapping& mapping = *step.mapping;
    cl_event unmapped = nullptr;
    session.ask_driver([&, view = mapping.view.begin, times = mapping.times] {
        // The program's queues may be gone, or stuck.
        auto* const context = ask<cl_context>(clGetMemObjectInfo, memory, CL_MEM_CONTEXT);
        const auto devices = ask_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
        auto* const queue =
            devices.empty() ? nullptr : clCreateCommandQueue(context, devices.front(), 0, nullptr);
        if (!queue) return;
        for (std::uint64_t left = times; left > 0; --left)
            clEnqueueUnmapMemObject(queue, memory, reinterpret_cast<void*>(view), 0, nullptr,
                                    left == 1 ? &unmapped : nullptr);
        clReleaseCommandQueue(queue);
    });
    if (!unmapped) return;
    wait.for_event(unmapped);
    session.ask_driver([&] { return clReleaseEvent(unmapped); });
}

}  // namespace

void Executor::take(const model::Steps& steps) {
    for (const auto& queue : steps.flush) flush(session_, *queue);
    BoundedWait wait{session_, plan_.patience, !caller_.is_cleats};
    for (const auto& queue : steps.finish) {
        const model::Position tail = queue->order.tail();
        if (!wait.for_queue(*queue))
            session_.tracker().tell(rules::WaitAbandoned{caller_, tail, false, wait.has_run_out()});
    }
    for (const model::Steps::Unmap& step : steps.unmap) unmap(session_, step, wait);
    if (!steps.let_go.empty()) let_go(session_, steps.let_go);
}

bool Executor::forwards_release(const model::Object* object) {
    if (!object) return true;
    take_steps();
    if (!plan_.keep && !object->is_kept) part_with(session_, *object);
    // The release would have flushed it.
    if (plan_.keep && object->type == model::Type::queue)
        flush(session_, static_cast<const model::Queue&>(*object));
    return !plan_.keep;
}

bool Executor::try_to_make_room(cl_int code) {
    if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_OUT_OF_RESOURCES &&
        code != CL_OUT_OF_HOST_MEMORY)
        return false;
    session_.tracker().tell(rules::MemoryShort{caller_});
    const bool frees = plan_.steps != nullptr;
    take_steps();
    return frees;
}

void Executor::stage(const model::Command& command, bool takes_event) {
    plan_.stage_source = takes_event && staging_.begin(session_, command);
    plan_.await_transfer = !plan_.stage_source && plan_.patience != 0;
}

void Executor::repair(const model::Command& command) {
    const cl_event event = event_ ? *event_ : nullptr;
    watch_exit(session_);
    staging_.commit(session_, command, event);
    if (plan_.flush_after) flush(session_, *command.queue);
    if (plan_.await_transfer) {
        BoundedWait wait{session_, plan_.patience, true};
        if (event ? wait.for_command(command.position, event) : wait.for_queue(*command.queue)) {
            ++session_.process().journal.header().awaited_transfers;
        } else {
            session_.tracker().tell(
                rules::WaitAbandoned{caller_, command.position, true, wait.has_run_out()});
        }
    }
    if (own_event_) session_.ask_driver([&] { return clReleaseEvent(own_event_); });
    if (plan_.stand_in) *event_ = event_to_show(event);
}

cl_event Executor::event_to_show(cl_event event) {
    auto* known = plan_.stand_in ? session_.known().objects.find_as<model::Event>(event) : nullptr;
    return known ? StandIns::of(session_).issue(session_, caller_, *known) : event;
}

cl_event Executor::mark_finish(const model::Queue& queue) {
    auto* const handle = handle_of<cl_command_queue>(queue);
    cl_event marker = nullptr;
    // There, a repair's flush would keep the program's call from waiting.
    if (Quirks::of(session_, &queue).finish_misses_flushed_commands())
        session_.ask_driver([&] { return clEnqueueMarker(handle, &marker); });
    return marker;
}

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

}  // namespace cleat::intercept
