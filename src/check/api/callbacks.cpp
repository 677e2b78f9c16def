#include "check/api/callbacks.hpp"

#include <set>

#include "check/actions/delayed_callbacks.hpp"
#include "check/api/stand_ins.hpp"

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

struct EventCallback {
    void(CL_CALLBACK* function)(cl_event, cl_int, void*) = nullptr;
    void* data = nullptr;
    model::Ref<model::Callback> callback;
    cl_event event = nullptr;     ///< As the program knows it.
    bool holds_stand_in = false;  ///< The callback is promised a live event.
    cl_int status = 0;
};

void CL_CALLBACK on_event(cl_event event, cl_int status, void* self) {
    Session session;
    auto* const own = static_cast<EventCallback*>(self);

    own->status = status;
    DelayedCallbacks::of(session).deliver(session, own->callback, event, status, [own](Session& now) {
        const std::unique_ptr<EventCallback> call{own};
        model::Callback& callback = *call->callback;
        now.tracker().progress.callback_called(now.thread(), callback, call->status);
        now.call_back({"an event callback", true, callback.site, callback.event.get()},
                      [&] { call->function(call->event, call->status, call->data); });
        now.tracker().progress.callback_returned(now.thread(), callback);
        if (call->holds_stand_in) StandIns::of(now).release(now, {now.thread(), callback.site}, call->event);
    });
}

struct MemoryDestructor {
    void(CL_CALLBACK* function)(cl_mem, void*);
    void* data;
    model::SiteId site;
    model::Ref<model::Memory> object;
    model::Ref<model::Storage> storage;
};

void CL_CALLBACK on_memory_deleted(cl_mem memory, void* self) {
    Session session;
    const std::shared_ptr<MemoryDestructor> destructor{static_cast<MemoryDestructor*>(self)};
    const bool owns_storage =
        destructor->storage && destructor->storage->serial == destructor->object->serial;
    std::vector<model::Position> commands;
    if (owns_storage) commands = destructor->storage->history.all_pending();
    commands.push_back(destructor->object->last_use);
    rules::LifetimeTracker::destructor_called(*destructor->object);
    DelayedCallbacks::of(session).deliver_after(session, commands, [=](Session& now) {
        if (owns_storage)
            now.tracker().lifetimes.memory_deleted(now.thread(), *destructor->storage, destructor->site);
        now.call_back({"a memory destructor callback", true, destructor->site},
                      [&] { destructor->function(memory, destructor->data); });
    });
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
    auto* object = call.tracker().handles.use<model::Memory>(call.caller, memory);
    if (Executor{call}.stops()) return Executor{call}.code();
    if (!object || !function) return call.result(call.unlocked([&] { return next(memory, function, data); }));

    auto* const destructor = new MemoryDestructor{function, data, call.caller.site, object, object->storage};
    const cl_int code = call.unlocked([&] { return next(memory, on_memory_deleted, destructor); });
    if (code == CL_SUCCESS) rules::LifetimeTracker::destructor_set(*object);
    if (code != CL_SUCCESS) delete destructor;
    return call.result(code);
}

cl_int set_event_callback(Call& call, decltype(clSetEventCallback)* next, cl_event given, cl_int state,
                          void(CL_CALLBACK* function)(cl_event, cl_int, void*), void* data) {
    const model::Handle handle = given;
    const RealEvents real{call, {&handle, 1}};
    auto* const event = static_cast<cl_event>(const_cast<void*>(real.list().front()));
    auto* object = call.tracker().handles.use<model::Event>(call.caller, event);
    if (Executor{call}.stops()) return Executor{call}.code();
    if (!object || !function)
        return call.result(call.unlocked([&] { return next(event, state, function, data); }));

    const model::Ref<model::Callback> known = call.tracker().progress.set_callback(call.caller, *object);
    DelayedCallbacks::of(call).callback_set(call);
    const bool holds_stand_in = event != given && StandIns::of(call).references(given) > 0;
    if (holds_stand_in) StandIns::of(call).retain(given);
    auto* const callback = new EventCallback{function, data, known, given, holds_stand_in};
    Executor{call}.take_steps();
    const cl_int code = call.unlocked([&] { return next(event, state, on_event, callback); });
    if (code != CL_SUCCESS) {
        call.tracker().progress.callback_returned(call.thread(), *known);
        if (holds_stand_in) StandIns::of(call).release(call, call.caller, given);
        delete callback;
    }
    return call.result(code);
}

}  // namespace cleat::intercept
