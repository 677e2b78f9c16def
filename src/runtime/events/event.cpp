#include <cleat/future.hpp>

#include "runtime/states.hpp"

namespace cleat {

event::event(const context& owner, owned<cl_event> native, detail::site where) {
    detail::context_state& state = *detail::require(owner, "context", where);
    if (!native) detail::refuse("the raw event is null", where);
    state_of(*this) = state.outsiders->follow(std::move(native), where);
}

void event::wait(detail::site where) const {
    const detail::event_ptr state = detail::require(*this, "event", where);
    state->wait(std::nullopt, where);
    if (state->failed()) state->failed()->rethrow();
}

bool event::wait_for(std::chrono::nanoseconds timeout, detail::site where) const {
    return wait_for(timeout, std::stop_token{}, where);
}

bool event::wait_for(std::chrono::nanoseconds timeout, const std::stop_token& stop,
                     detail::site where) const {
    constexpr std::chrono::nanoseconds longest = std::chrono::years{100};
    const detail::event_ptr state = detail::require(*this, "event", where);
    if (!state->wait(detail::clock::now() + std::min(timeout, longest), where, stop)) return false;
    if (state->failed()) state->failed()->rethrow();
    return true;
}

bool event::wait(const std::stop_token& stop, detail::site where) const {
    const detail::event_ptr state = detail::require(*this, "event", where);
    if (!state->wait(std::nullopt, where, stop)) return false;
    if (state->failed()) state->failed()->rethrow();
    return true;
}

bool event::ready(detail::site where) const {
    detail::event_state& state = *detail::require(*this, "event", where);
    if (!state.ended()) state.demand();
    return state.ended();
}

event event::via(executor target, detail::site where) const {
    return detail::reroute(*this, std::move(target), false, where);
}

profile event::profile(detail::site where) const {
    wait(where);
    cl_event timed = state_of(*this)->timed_event(where);
    const auto time_of = [&](cl_profiling_info stage) {
        cl_ulong time = 0;
        detail::check(clGetEventProfilingInfo(timed, stage, sizeof time, &time, nullptr),
                      "clGetEventProfilingInfo", where);
        return std::chrono::nanoseconds{time};
    };
    return {time_of(CL_PROFILING_COMMAND_QUEUED), time_of(CL_PROFILING_COMMAND_SUBMIT),
            time_of(CL_PROFILING_COMMAND_START), time_of(CL_PROFILING_COMMAND_END)};
}

cl_event event::native(detail::site where) const {
    return detail::require(*this, "event", where)->native(where);
}

std::shared_ptr<void> detail::take_value(const event& source, site where) {
    source.wait(where);
    std::shared_ptr<void> value = state_of(source)->take_value();
    if (!value) refuse("the future's value has already been taken", where);
    return value;
}

}  // namespace cleat
