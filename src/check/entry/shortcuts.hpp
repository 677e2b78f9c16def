// The calls of a launch loop try the thread's LaunchCache before their handlers.
#pragma once

#include "check/api/enqueues.hpp"
#include "check/api/kernels.hpp"
#include "check/entry/functions.hpp"
#include "check/process/quarantine.hpp"

namespace cleat::intercept {

/// A call that is forwarded with no Session.
class Shortcut {
public:
    /// The thread's launch cache, if it may use one now.
    static rules::LaunchCache* launch_cache() {
        const ThreadState* state = this_thread_state;
        return state && state->thread.callback.description.empty() ? state->launch_cache : nullptr;
    }

    [[gnu::always_inline]] explicit Shortcut(Entrance entrance)
        : state{*this_thread_state}, caller{state.thread} {
        inside_checker = true;
        caller.site = state.stacks.find(entrance);
    }
    Shortcut(const Shortcut&) = delete;
    Shortcut& operator=(const Shortcut&) = delete;
    ~Shortcut() { inside_checker = false; }

    ThreadState& state;
    model::Caller caller;
};

// What follows a shortcut's miss or failure. These take the lock.
[[gnu::noinline]] model::Kernel* borrow_and_set(model::Caller caller, cl_kernel kernel, cl_uint index,
                                                std::size_t size, const void* value);
[[gnu::noinline]] bool borrow_and_begin(model::Caller caller, const model::Request& request);
[[gnu::noinline]] void abandon_launch();
[[gnu::noinline]] void check_variable(const model::Request& request, const model::Outcome& outcome);
[[gnu::noinline]] void judge_launch(model::Caller caller, const model::Request& request,
                                    const model::Outcome& outcome, cl_int code);
[[gnu::cold]] void judge_failure(model::Caller caller, cl_int code, cl_kernel kernel = nullptr,
                                 cl_uint index = 0);

/// None if the call has yet to be made.
using Answer = std::optional<cl_int>;

[[gnu::always_inline]] inline Answer shortcut(Entrance entrance, decltype(clSetKernelArg)* next,
                                              cl_kernel handle, cl_uint index, std::size_t size,
                                              const void* value) {
    rules::LaunchCache* launch_cache = Shortcut::launch_cache();
    if (!launch_cache || !launch_cache->active()) return std::nullopt;
    Shortcut call{entrance};
    if (call.caller.site == 0) return std::nullopt;
    model::Kernel* kernel =
        call.state.process.host.watches_reads()
            ? nullptr
            : launch_cache->set_argument(call.caller, handle, index, value_of(size, value));
    if (!kernel) kernel = borrow_and_set(call.caller, handle, index, size, value);
    if (!kernel) return std::nullopt;

    call.state.begin_call();
    const cl_int code = next(handle, index, size, value);
    if (auto* watch = kernel->notes.find<KernelWatch>(); watch && code == CL_SUCCESS)
        watch->set(index, size, value);
    rules::KernelTracker::end_change(*kernel);
    if (code != CL_SUCCESS) judge_failure(call.caller, code, handle, index);
    return code;
}

[[gnu::always_inline]] inline Answer shortcut(Entrance entrance, decltype(clEnqueueNDRangeKernel)* next,
                                              cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                              const std::size_t* offset, const std::size_t* global,
                                              const std::size_t* local, cl_uint event_count,
                                              const cl_event* events, cl_event* event) {
    rules::LaunchCache* launch_cache = Shortcut::launch_cache();
    if (!launch_cache || !launch_cache->wants_launch()) return std::nullopt;
    Shortcut call{entrance};
    model::Request request;
    request.queue = queue;
    request.wait_list = list_of(event_count, reinterpret_cast<const model::Handle*>(events));
    request.event_variable = reinterpret_cast<const model::Handle*>(event);
    describe::launch(request, kernel, dimensions, offset, global, local);
    if (call.caller.site == 0 || request.runs_nothing) return std::nullopt;
    if (!launch_cache->begin_launch(call.caller, request) && !borrow_and_begin(call.caller, request))
        return std::nullopt;

    KernelWatch* watch = nullptr;
    const std::optional<kernels::Geometry> range = geometry_of(dimensions, offset, global, local);
    bool is_checked = false;
    const auto may_run_unchanged = [&](const model::Kernel& launched, ArgumentObjects objects) {
        watch = launched.notes.find<KernelWatch>();
        return watch &&
               watch->may_run_unchanged(launched, objects, queue, call.caller.site, *range, is_checked);
    };
    if (!range || !launch_cache->judge_begun(may_run_unchanged)) {
        abandon_launch();
        return std::nullopt;
    }

    watch->launching(queue);
    model::Outcome outcome;
    if (event) outcome.previous_in_variable = *event;
    call.state.begin_call();
    const cl_int code = next(queue, kernel, dimensions, offset, global, local, event_count, events, event);
    if (event && code == CL_SUCCESS) outcome.event = *event;

    if (code == CL_SUCCESS)
        (is_checked ? watch->tally->checked : watch->tally->unchecked)
            .fetch_add(1, std::memory_order_relaxed);

    using enum rules::LaunchCache::Noted;
    const auto noted = code == CL_SUCCESS ? launch_cache->end_launch(call.caller, request, outcome) : no;
    if (noted == but_for_variable) check_variable(request, outcome);
    if (noted == no) judge_launch(call.caller, request, outcome, code);
    return code;
}

[[gnu::always_inline]] inline Answer shortcut(Entrance entrance, decltype(clReleaseEvent)* next,
                                              cl_event event) {
    rules::LaunchCache* launch_cache = Shortcut::launch_cache();
    if (!launch_cache || !launch_cache->active()) return std::nullopt;
    Shortcut call{entrance};
    if (call.caller.site == 0 || !launch_cache->release(call.caller, event)) return std::nullopt;
    quarantine::watch(event, true);
    call.state.begin_call();
    const cl_int code = next(event);
    if (code != CL_SUCCESS) judge_failure(call.caller, code);
    return code;
}

constexpr bool has_shortcut(Function function) {
    return function == Function::clSetKernelArg || function == Function::clEnqueueNDRangeKernel ||
           function == Function::clReleaseEvent;
}

}  // namespace cleat::intercept
