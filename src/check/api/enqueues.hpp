// The one handler of all enqueues.
#pragma once

#include "check/api/describe.hpp"
#include "check/api/waits.hpp"
#include "check/twins/checked_launch.hpp"

namespace cleat::intercept {

/// A call of the driver, with the template's types erased.
struct Submission {
    /// Takes the wait list and the event to pass, and how far to move the address of a source. Fills in what
    /// a map gives, and returns the error code.
    cl_int (*forward)(void* closure, const cl_event* wait_list, cl_event* event, std::uint64_t shift,
                      model::Outcome& outcome);
    void* closure;
    /// The driver accepts an event where the program passed none.
    bool takes_event;
    /// For a launch that the driver may accept.
    CheckedLaunch* launch = nullptr;
};

cl_int submit(Call& call, model::Request& request, Submission submission, model::Outcome& outcome);

template <const auto& describe, class R, class First, class... Rest>
R enqueue(Call& call, R (*next)(First, Rest...), First first, Rest... rest) {
    using Arguments = std::tuple<First, Rest...>;
    constexpr std::size_t list_place = 1 + place_of<const cl_event*, Rest...>;
    constexpr bool has_list = is_among<const cl_event*, Rest...>;
    constexpr bool has_event = is_among<cl_event*, Rest...>;
    constexpr bool is_map = std::is_pointer_v<R>;
    struct Closure {
        R (*next)(First, Rest...);
        Arguments arguments;
    } closure{next, {first, rest...}};

    model::Request request;
    if constexpr (std::is_same_v<First, cl_command_queue>) request.queue = first;
    if constexpr (has_list) {
        const auto events =
            list_of(std::get<list_place - 1>(closure.arguments), std::get<list_place>(closure.arguments));
        request.wait_list = {reinterpret_cast<const model::Handle*>(events.data()), events.size()};
    }
    if constexpr (has_event) {
        request.event_variable =
            reinterpret_cast<const model::Handle*>(std::get<cl_event*>(closure.arguments));
    }
    describe(request, rest...);

    const auto forward = [](void* state, [[maybe_unused]] const cl_event* wait_list,
                            [[maybe_unused]] cl_event* event, [[maybe_unused]] std::uint64_t shift,
                            [[maybe_unused]] model::Outcome& outcome) {
        auto [function, arguments] = *static_cast<const Closure*>(state);
        if constexpr (is_among<const void*, Rest...>) {
            const void*& source = std::get<1 + place_of<const void*, Rest...>>(arguments);
            source = reinterpret_cast<const void*>(model::address_of(source) + shift);
        }
        if constexpr (has_list) std::get<list_place>(arguments) = wait_list;
        if constexpr (has_event) std::get<cl_event*>(arguments) = event;
        if constexpr (is_map) {
            const auto [view, code] = call_for_code(function, arguments);
            outcome.view = model::address_of(view);
            if constexpr (is_among<std::size_t*, Rest...>) {
                constexpr std::size_t row_place = 1 + place_of<std::size_t*, Rest...>;
                const std::size_t* slice_pitch = std::get<row_place + 1>(arguments);
                if (code == CL_SUCCESS) outcome.view_row_pitch = *std::get<row_place>(arguments);
                if (code == CL_SUCCESS && slice_pitch) outcome.view_slice_pitch = *slice_pitch;
            }
            return code;
        } else {
            return std::apply(function, arguments);
        }
    };
    model::Outcome outcome{.view = request.view};
    const cl_int code = submit(call, request, {forward, &closure, has_event && has_list}, outcome);
    if constexpr (is_map) {
        return code != CL_SUCCESS && code == Executor{call}.code() ? refuse_with_code(call, rest...)
                                                                   : reinterpret_cast<R>(outcome.view);
    } else {
        return code;
    }
}

Handler<decltype(clEnqueueNDRangeKernel)> enqueue_kernel;
Handler<decltype(clEnqueueTask)> enqueue_task;
Handler<decltype(clEnqueueNativeKernel)> enqueue_native_kernel;
Handler<decltype(clEnqueueSVMFree)> enqueue_svm_free;

}  // namespace cleat::intercept
