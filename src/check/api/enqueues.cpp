#include "check/api/enqueues.hpp"

#include <memory>

namespace cleat::intercept {
namespace {

using FreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

struct PendingFree {
    FreeCallback function;
    void* data;
    model::SiteId site;
    model::SmallVector<model::Position, 2> predecessors;
};

void CL_CALLBACK on_svm_free(cl_command_queue queue, cl_uint count, void** pointers, void* self) {
    Session session;
    const std::unique_ptr<PendingFree> pending{static_cast<PendingFree*>(self)};
    // The callback can come before the enqueue has returned and been recorded.
    for (const model::Position& command : pending->predecessors) {
        session.checker().synchronize(session.thread(), command, pending->site);
    }
    session.call_back({"an SVM free callback", false, pending->site},
                      [&] { pending->function(queue, count, pointers, pending->data); });
}

}  // namespace

cl_int submit(Call& call, const model::Request& request, Submission submission, model::Outcome& outcome) {
    rules::Checker& checker = call.checker();
    if (request.kernel && !call.state().launch_cache) offer_launch_cache(call.state());
    model::Command command{request};
    checker.prepare(call.caller, command);
    if (call.refused()) {
        rules::Checker::conclude(command);
        return call.caller.refusal;
    }

    // Some drivers write the new event before they have read the list.
    std::vector<model::Handle> copy;
    if (request.event_is_in_wait_list()) copy.assign(request.wait_list.begin(), request.wait_list.end());
    const void* list = copy.empty() ? request.wait_list.data() : copy.data();
    const auto* wait_list = static_cast<const cl_event*>(list);
    if (request.event_variable) outcome.previous_in_variable = *request.event_variable;

    Profiler& profiler = call.process().profiler;
    const bool profiled = profiler.on() && checker.recorder.on() && submission.takes_event;
    cl_event own_event = nullptr;
    auto* event =
        static_cast<cl_event*>(static_cast<void*>(const_cast<model::Handle*>(request.event_variable)));
    if (profiled && !event) event = &own_event;

    std::optional<Blocked> blocked;
    if (request.blocking && command.queue) {
        checker.flush(call.caller, *command.queue);
        blocked.emplace(call, rules::Checker::wait_of(call.caller, command));
    }
    const cl_int code =
        call.unlocked([&] { return submission.forward(submission.closure, wait_list, event, outcome); });
    rules::Checker::conclude(command);
    if (blocked) blocked->returned(code);

    if (code != CL_SUCCESS) {
        if (blocked && code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
            for (const model::Position& target : blocked->wait().targets) {
                checker.synchronize(call.thread(), target, call.caller.site);
            }
        }
        checker.failures.enqueue_failed(call.caller, command, code, call.take_driver_message());
        return code;
    }
    if (request.event_variable) outcome.event = *request.event_variable;
    if (checker.commit(call.caller, command, outcome)) probe_backlog(call, command.queue);
    if (profiled) {
        profiler.follow(call, *event, event != &own_event, command.queue ? command.queue->handle : nullptr,
                        command.record);
        if (request.blocking) profiler.collect(call);
    }
    return code;
}

cl_int enqueue_svm_free(Call& call, decltype(clEnqueueSVMFree)* next, cl_command_queue queue, cl_uint count,
                        void** pointers, FreeCallback function, void* data, cl_uint event_count,
                        const cl_event* events, cl_event* event) {
    PendingFree* pending = nullptr;
    if (function) {
        const model::ObjectTable& objects = call.checker().model.objects;
        pending = new PendingFree{function, data, call.caller.site};
        if (const auto* known = objects.find_as<model::Queue>(queue))
            pending->predecessors.push_back(known->order.front());
        for (const cl_event handle : list_of(event_count, events)) {
            if (const auto* known = objects.find_as<model::Event>(handle))
                pending->predecessors.push_back(known->position);
        }
        function = on_svm_free;
        data = pending;
    }
    const cl_int code = enqueue<describe::free_svm>(call, next, queue, count, pointers, function, data,
                                                    event_count, events, event);
    if (code != CL_SUCCESS) delete pending;
    return code;
}

}  // namespace cleat::intercept
