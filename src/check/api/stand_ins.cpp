#include "check/api/stand_ins.hpp"

#include "check/actions/held_queue.hpp"
#include "check/api/lifetimes.hpp"
#include "check/api/queues.hpp"
#include "check/api/waits.hpp"

namespace cleat::intercept {
namespace {

StandIns::Real real_of(const Session& session, model::Handle handle) {
    return StandIns::is_stand_in(handle) ? StandIns::of(session).real(handle) : nullptr;
}

cl_event for_driver(const StandIns::Real& real, cl_event given) {
    return real ? handle_of<cl_event>(**real) : given;
}

}  // namespace

void RealEvents::replace(const Session& session) {
    copy_.assign(given_.begin(), given_.end());
    for (model::Handle& handle : copy_) {
        if (StandIns::Real real = real_of(session, handle))
            handle = (*held_.emplace_back(std::move(real)))->handle;
    }
}

cl_int retain_event(Call& call, decltype(clRetainEvent)* next, cl_event handle) {
    if (!real_of(call, handle)) return retain(call, next, handle);
    StandIns::of(call).retain(handle);
    return CL_SUCCESS;
}

cl_int release_event(Call& call, decltype(clReleaseEvent)* next, cl_event handle) {
    if (!real_of(call, handle)) return release(call, next, handle);
    StandIns::of(call).release(call, call.caller, handle);
    return CL_SUCCESS;
}

cl_int query_event(Call& call, decltype(clGetEventInfo)* next, cl_event handle, cl_event_info name,
                   std::size_t room, void* value, std::size_t* size_ret) {
    const StandIns::Real real = real_of(call, handle);
    const auto give = [&](auto known) {
        return call.result(answer(&known, sizeof known, room, value, size_ret));
    };
    if (real && name == CL_EVENT_REFERENCE_COUNT) return give(StandIns::of(call).references(handle));
    if (const auto saved = real ? StandIns::of(call).saved(handle) : std::nullopt) {
        if (name == CL_EVENT_COMMAND_TYPE) return give(saved->type);
        if (name == CL_EVENT_COMMAND_QUEUE) {
            call.tracker().handles.queried(saved->queue, model::Type::queue);
            return give(saved->queue);
        }
    }
    return get_event_info(call, next, for_driver(real, handle), name, room, value, size_ret);
}

cl_int query_event_time(Call& call, decltype(clGetEventProfilingInfo)* next, cl_event handle,
                        cl_profiling_info name, std::size_t room, void* value, std::size_t* size_ret) {
    const StandIns::Real real = real_of(call, handle);
    const auto saved = real ? StandIns::of(call).saved(handle) : std::nullopt;
    const std::size_t moment = name - CL_PROFILING_COMMAND_QUEUED;
    if (!saved || !saved->times || moment >= saved->times->size())
        return get_profiling_info(call, next, for_driver(real, handle), name, room, value, size_ret);
    return call.result(answer(&saved->times->at(moment), sizeof(cl_ulong), room, value, size_ret));
}

cl_int await_events(Call& call, decltype(clWaitForEvents)* next, cl_uint count, const cl_event* handles) {
    const RealEvents real{call, list_of(count, reinterpret_cast<const model::Handle*>(handles))};
    return wait_for_events(call, next, count,
                           static_cast<const cl_event*>(static_cast<const void*>(real.list().data())));
}

cl_int set_event_status(Call& call, decltype(clSetUserEventStatus)* next, cl_event handle, cl_int status) {
    const StandIns::Real real = real_of(call, handle);
    return set_user_event_status(call, next, for_driver(real, handle), status);
}

}  // namespace cleat::intercept
