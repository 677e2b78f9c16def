#include "check/api/callbacks.hpp"

#include <set>

namespace cleat::intercept {
namespace {

struct ContextListener {
    std::uintptr_t notify;
    void* data;
    model::SiteId site;
    auto operator<=>(const ContextListener&) const = default;
};

void pass_on(Session& session, const ContextListener& listener, const char* message, const void* info,
             std::size_t size) {
    constexpr std::size_t longest_message = 4096;
    std::string& heard = session.state().driver_message;
    if (session.nested() && message && heard.size() < longest_message)
        heard.append(heard.empty() ? "" : "\n").append(message);

    if (listener.notify == 0) return;
    // Calls made in the callback would clear the message.
    std::string kept = heard;
    session.call_back({"a context's error callback", false, listener.site}, [&] {
        reinterpret_cast<ContextNotify>(listener.notify)(message, info, size, listener.data);
    });
    heard = std::move(kept);
}

void CL_CALLBACK on_context_error(const char* message, const void* info, std::size_t size, void* self) {
    Session session;
    if (session.state().own_call) return;
    const auto& listener = *static_cast<const ContextListener*>(self);
    auto* withheld = session.state().withheld_messages;
    if (!withheld) return pass_on(session, listener, message, info, size);
    withheld->emplace_back(
        [&listener, text = std::string{message ? message : ""},
         bytes = info ? std::string{static_cast<const char*>(info), size} : std::string{}](Session& later) {
            pass_on(later, listener, text.c_str(), bytes.empty() ? nullptr : bytes.data(), bytes.size());
        });
}

void CL_CALLBACK on_event(cl_event event, cl_int status, void* self) {
    Session session;
    std::unique_ptr<EventCallback> callback{static_cast<EventCallback*>(self)};
    callback->event = event;
    callback->status = status;
    DelayedCallbacks& delayed_callbacks = session.process().delayed_callbacks;
    const bool must_wait = callback->observer->held || (delayed_callbacks.busy() && !session.nested());
    if (status == CL_COMPLETE && must_wait) {
        delayed_callbacks.park(session, std::move(callback));
    } else {
        callback->deliver(session);
    }
}

}  // namespace

void listen_to_context(Call& call, ContextNotify& notify, void*& data) {
    // Data without a callback is an error, which the driver has to see.
    if (!notify && data) return;
    // Nothing tells when a context's last message has come, so each distinct listener stays for good.
    static auto& listeners = *new std::set<ContextListener>;
    const auto listener =
        listeners.insert({reinterpret_cast<std::uintptr_t>(notify), data, call.caller.site}).first;
    notify = on_context_error;
    data = const_cast<ContextListener*>(&*listener);
}

void listen_to_build(Call& call, BuildNotify& notify, void*& data,
                     std::function<void(Session&, cl_program)> first) {
    if (!notify) return;
    // After a failure nothing tells whether the callback is still to come, so only running frees this.
    data = new OneShot<cl_program>{
        notify, data, {"a build callback", false, call.caller.site}, std::move(first)};
    notify = OneShot<cl_program>::run;
}

cl_int set_memory_destructor(Call& call, decltype(clSetMemObjectDestructorCallback)* next, cl_mem memory,
                             void(CL_CALLBACK* function)(cl_mem, void*), void* data) {
    const model::SiteId site = call.caller.site;
    OneShot<cl_mem> shot{function, data, {"a memory destructor callback", true, site}};
    const auto* object = call.checker().handles.use<model::Memory>(call.caller, memory);
    if (object && object->storage && object->storage->serial == object->serial) {
        shot.first = [storage = object->storage, site](Session& session, cl_mem) {
            session.checker().memory_deleted(session.thread(), *storage, site);
        };
    }
    return register_one_shot(call, next, memory, std::move(shot));
}

cl_int set_event_callback(Call& call, decltype(clSetEventCallback)* next, cl_event event, cl_int state,
                          void(CL_CALLBACK* function)(cl_event, cl_int, void*), void* data) {
    auto* object = call.checker().handles.use<model::Event>(call.caller, event);
    if (call.refused()) return call.caller.refusal;
    if (!object || !function)
        return call.result(call.unlocked([&] { return next(event, state, function, data); }));

    const model::Ref<rules::Observer> observer = call.checker().observe(call.caller, *object);
    if (observer->held) call.process().delayed_callbacks.start();
    auto* const callback = new EventCallback{function, data, observer};
    const cl_int code = call.unlocked([&] { return next(event, state, on_event, callback); });
    if (code != CL_SUCCESS) {
        call.checker().observer_returned(call.thread(), *observer);
        delete callback;
    }
    return call.result(code);
}

}  // namespace cleat::intercept
