// Stands between the driver and each of the program's callbacks, to know when a thread is in one.
#pragma once

#include <functional>
#include <memory>

#include "check/api/queries.hpp"

namespace cleat::intercept {

using ContextNotify = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);
using BuildNotify = void(CL_CALLBACK*)(cl_program, void*);

/// Replaces the callback and its data, also where the program gave none: it carries the driver's messages.
void listen_to_context(Call& call, ContextNotify& notify, void*& data);

/// Runs a call that may be repeated in another form. The program hears the driver's messages only if it
/// succeeds.
template <class Attempt>
cl_int on_trial(Call& call, Attempt attempt) {
    std::vector<std::function<void(Session&)>> messages;
    call.state().withheld_messages = &messages;
    const cl_int code = attempt();
    call.state().withheld_messages = nullptr;
    if (code != CL_SUCCESS) return code;
    for (const auto& pass_on : messages) pass_on(call);
    return code;
}

/// Replaces the callback, if there is one, and its data. `first`, if set, runs before it.
void listen_to_build(Call& call, BuildNotify& notify, void*& data,
                     std::function<void(Session&, cl_program)> first);

/// A callback that is called once, with a handle.
template <class H>
struct OneShot {
    void(CL_CALLBACK* function)(H, void*);
    void* data;
    model::CallbackScope scope;
    std::function<void(Session&, H)> first;

    static void CL_CALLBACK run(H handle, void* self) {
        Session session;
        const std::unique_ptr<OneShot> shot{static_cast<OneShot*>(self)};
        if (shot->first) shot->first(session, handle);
        session.call_back(shot->scope, [&] { shot->function(handle, shot->data); });
    }
};

template <class H>
cl_int register_one_shot(Call& call, cl_int (*next)(H, void(CL_CALLBACK*)(H, void*), void*), H handle,
                         OneShot<H> shot) {
    if (Executor{call}.stops()) return Executor{call}.code();
    if (!shot.function) return call.result(call.unlocked([&] { return next(handle, nullptr, shot.data); }));
    auto* const pending = new OneShot<H>{std::move(shot)};
    const cl_int code = call.unlocked([&] { return next(handle, OneShot<H>::run, pending); });
    if (code != CL_SUCCESS) delete pending;
    // Program release callbacks are optional.
    return code == CL_INVALID_OPERATION ? code : call.result(code);
}

/// For contexts and programs.
template <class H>
cl_int set_destructor(Call& call, cl_int (*next)(H, void(CL_CALLBACK*)(H, void*), void*), H handle,
                      void(CL_CALLBACK* function)(H, void*), void* data) {
    const model::Ref<model::Object> object = use(call, handle);
    const cl_int code = register_one_shot(
        call, next, handle, {function, data, {"a destructor callback", false, call.caller.site}});
    if (object && code == CL_SUCCESS) rules::LifetimeTracker::destructor_set(*object);
    return code;
}

Handler<decltype(clSetMemObjectDestructorCallback)> set_memory_destructor;
Handler<decltype(clSetEventCallback)> set_event_callback;

}  // namespace cleat::intercept
