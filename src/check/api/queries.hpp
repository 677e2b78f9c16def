// Handlers of calls that ask.
#pragma once

#include <string>
#include <vector>

#include "check/api/arguments.hpp"
#include "check/process/ask.hpp"

namespace cleat::intercept {

template <class Signature>
struct HandlerFor;
template <class R, class... A>
struct HandlerFor<R(A...)> {
    using type = R(Call&, R (*)(A...), A...);
};
/// The type of a handler: the call, the function to forward to, and that function's arguments.
template <class Signature>
using Handler = typename HandlerFor<Signature>::type;

/// Answers a query as a driver would.
cl_int answer(const void* bytes, std::size_t size, std::size_t room, void* value, std::size_t* size_ret);

/// The type of the handles that a query with this name gives, if it gives any.
std::optional<model::Type> type_returned_by(cl_uint name);
/// Whether it asks for a count that other objects can add to.
inline bool counts_references(cl_uint name) {
    return name == CL_CONTEXT_REFERENCE_COUNT || name == CL_QUEUE_REFERENCE_COUNT ||
           name == CL_MEM_REFERENCE_COUNT || name == CL_PROGRAM_REFERENCE_COUNT ||
           name == CL_KERNEL_REFERENCE_COUNT;
}
void note_queried(Call& call, cl_uint name, const void* value, std::size_t size);

/// A call that changes nothing in the model.
template <class... A>
cl_int plain(Call& call, cl_int (*next)(A...), A... arguments) {
    use_all(call, arguments...);
    if (Executor{call}.stops()) return Executor{call}.code();
    call.unlock();
    return call.result(next(arguments...));
}

/// A call whose failure only tells that something is not supported.
template <class... A>
cl_int probe(Call& call, cl_int (*next)(A...), A... arguments) {
    use_all(call, arguments...);
    if (Executor{call}.stops()) return Executor{call}.code();
    call.unlock();
    return call.answer(next(arguments...));
}

/// A clGet*Info call. Its last four arguments are the name, the room, the value and the size.
template <class... A>
cl_int query(Call& call, cl_int (*next)(A...), A... arguments) {
    const model::Object* object = use_all(call, arguments...);
    if (Executor{call}.stops()) return Executor{call}.code();

    std::tuple all{arguments...};
    constexpr std::size_t count = sizeof...(A);
    const cl_uint name = std::get<count - 4>(all);
    if (object && counts_references(name)) {
        call.tracker().tell(rules::CountAsked{call.caller, *object});
        Executor{call}.take_steps();
    }
    call.unlock();

    std::size_t& room = std::get<count - 3>(all);
    void*& value = std::get<count - 2>(all);
    std::size_t*& size_ret = std::get<count - 1>(all);
    const bool gives_handles = value && type_returned_by(name);
    std::size_t size = 0;
    if (gives_handles && !size_ret) size_ret = &size;

    const cl_int code = std::apply(next, all);
    if (code == CL_SUCCESS && gives_handles) note_queried(call, name, value, std::min(room, *size_ret));
    if (code != CL_INVALID_VALUE) return code == CL_INVALID_OPERATION ? call.answer(code) : call.result(code);

    // An unknown name is a probe; too little room for a known one is a mistake.
    const std::size_t given = std::exchange(room, 0);
    if (!std::exchange(value, nullptr)) return call.answer(code);
    size_ret = &size;
    call.lock();
    const bool too_small =
        call.ask_driver([&] { return std::apply(next, all); }) == CL_SUCCESS && size > given;
    return too_small ? call.result(code) : call.answer(code);
}

Handler<decltype(clGetPlatformIDs)> get_platform_ids;
Handler<decltype(clGetDeviceIDs)> get_device_ids;
Handler<decltype(clGetDeviceInfo)> get_device_info;
Handler<decltype(clGetGLContextInfoKHR)> get_gl_context_info;

}  // namespace cleat::intercept
