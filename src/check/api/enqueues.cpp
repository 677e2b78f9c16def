#include "check/api/enqueues.hpp"

#include <cstring>
#include <memory>

#include "check/actions/delayed_callbacks.hpp"
#include "check/api/stand_ins.hpp"
#include "check/process/quirks.hpp"
#include "check/twins/written_memory.hpp"

namespace cleat::intercept {
namespace {

using FreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

struct PendingFree {
    FreeCallback function;
    void* data;
    model::SiteId site;
    std::vector<model::Position> predecessors;
    std::vector<void*> pointers;
};

void CL_CALLBACK on_svm_free(cl_command_queue queue, cl_uint count, void** pointers, void* self) {
    Session session;
    const std::shared_ptr<PendingFree> pending{static_cast<PendingFree*>(self)};
    pending->pointers.assign(pointers, pointers + count);
    DelayedCallbacks::of(session).deliver_after(session, pending->predecessors, [=](Session& now) {
        // The callback can come before the enqueue has returned and been recorded.
        for (const model::Position& command : pending->predecessors)
            now.tracker().progress.synchronize(now.thread(), command, pending->site);
        now.call_back({"an SVM free callback", false, pending->site},
                      [&] { pending->function(queue, count, pending->pointers.data(), pending->data); });
    });
}

using NativeFunction = void(CL_CALLBACK*)(void*);

/// Goes in front of a native kernel's arguments, which the driver copies.
struct alignas(64) NativeHeader {
    NativeFunction function;
    bool has_arguments;
};

// A driver may run this inside one of the program's calls, where the kernel's own calls would go unseen.
void CL_CALLBACK run_native_kernel(void* block) {
    NativeHeader header{};
    std::memcpy(&header, block, sizeof header);
    const bool was_inside = std::exchange(inside_checker, false);
    header.function(header.has_arguments ? static_cast<char*>(block) + sizeof header : nullptr);
    page_watch::disarm();
    inside_checker = was_inside;
}

bool takes_own_event(Call& call, const model::Command& command) {
    const auto is_plain_memory = [](const model::Access& access) { return !access.object; };
    return !command.request.may_name_allocations || std::ranges::none_of(command.accesses, is_plain_memory) ||
           Quirks::of(call, command.queue.get()).any_copy_takes_event();
}

/// `forward` takes the kernel, the wait list and the event.
template <class Forward>
cl_int submit_launch(Call& call, model::Request& request, const std::optional<kernels::Geometry>& range,
                     cl_uint event_count, const cl_event* events, cl_event* event, const Forward& forward) {
    const auto awaited = list_of(event_count, events);
    request.wait_list = {reinterpret_cast<const model::Handle*>(awaited.data()), awaited.size()};
    request.event_variable = reinterpret_cast<const model::Handle*>(event);
    std::optional<CheckedLaunch> checked;
    if (range) checked.emplace(call, call.caller, request, *range);
    auto closure = [&](const cl_event* wait_list, cl_event* its_event) {
        const auto enqueue = [&](cl_kernel twin) {
            return forward(twin ? twin : static_cast<cl_kernel>(const_cast<void*>(request.kernel)), wait_list,
                           its_event);
        };
        return checked ? checked->launch(std::cref(enqueue)) : enqueue(nullptr);
    };
    const auto run = [](void* state, const cl_event* wait_list, cl_event* its_event, std::uint64_t /*shift*/,
                        model::Outcome& /*outcome*/) {
        return (*static_cast<decltype(closure)*>(state))(wait_list, its_event);
    };
    model::Outcome outcome;
    return submit(call, request, {run, &closure, true, checked ? &*checked : nullptr}, outcome);
}

}  // namespace

cl_int submit(Call& call, model::Request& request, Submission submission, model::Outcome& outcome) {
    const RealEvents awaited{call, request.wait_list};
    if (awaited.list().data() != request.wait_list.data()) {
        request.list_had_event = request.event_is_in_wait_list();
        request.wait_list = awaited.list();
    }
    rules::Tracker& tracker = call.tracker();
    if (request.kernel && !call.state().launch_cache) offer_launch_cache(call.state());
    model::Command command{request};
    tracker.commands.prepare(call.caller, command);
    Executor executor{call};
    if (executor.stops()) {
        rules::CommandTracker::conclude(command);
        return executor.code();
    }
    executor.take_steps();
    if (submission.launch) submission.launch->choose(command);
    if (request.event_variable) outcome.previous_in_variable = *request.event_variable;
    const bool takes_event = request.event_variable || (submission.takes_event && executor.wants_event() &&
                                                        takes_own_event(call, command));

    std::optional<Blocked> blocked;
    if (request.blocking && command.queue)
        blocked.emplace(call, tracker.commands.wait_of(call.caller, command));
    const cl_int code =
        executor.enqueue(command, submission.takes_event && takes_event,
                         [&](const cl_event* wait_list, cl_event* event, std::uint64_t shift) {
                             return submission.forward(submission.closure, wait_list, event, shift, outcome);
                         });
    rules::CommandTracker::conclude(command);
    if (blocked) blocked->returned(code);

    if (code != CL_SUCCESS) {
        if (blocked && code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
            for (const model::Position& target : blocked->wait().targets) {
                tracker.progress.synchronize(call.thread(), target, call.caller.site);
            }
        }
        tracker.failed(rules::EnqueueFailed{call.caller, command, code, call.why_failed(code, &command)});
        return code;
    }
    if (request.event_variable) outcome.event = *request.event_variable;
    tracker.commands.commit(call.caller, command, outcome);
    if (submission.launch) {
        submission.launch->committed(command);
    } else {
        note_writes(command, nullptr);
        if (request.kind == model::Request::Kind::recorded) Twins::of(call).has_lost_sight = true;
    }
    executor.follow_up(command);
    return code;
}

cl_int enqueue_kernel(Call& call, decltype(clEnqueueNDRangeKernel)* next, cl_command_queue queue,
                      cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                      const std::size_t* global, const std::size_t* local, cl_uint event_count,
                      const cl_event* events, cl_event* event) {
    model::Request request{.queue = queue};
    describe::launch(request, kernel, dimensions, offset, global, local);
    return submit_launch(call, request, geometry_of(dimensions, offset, global, local), event_count, events,
                         event, [&](cl_kernel chosen, auto... rest) {
                             return next(queue, chosen, dimensions, offset, global, local, event_count,
                                         rest...);
                         });
}

cl_int enqueue_task(Call& call, decltype(clEnqueueTask)* next, cl_command_queue queue, cl_kernel kernel,
                    cl_uint event_count, const cl_event* events, cl_event* event) {
    model::Request request{.queue = queue};
    describe::task(request, kernel);
    return submit_launch(
        call, request, kernels::Geometry{.local = {1, 1, 1}}, event_count, events, event,
        [&](cl_kernel chosen, auto... rest) { return next(queue, chosen, event_count, rest...); });
}

cl_int enqueue_native_kernel(Call& call, decltype(clEnqueueNativeKernel)* next, cl_command_queue queue,
                             NativeFunction function, void* arguments, std::size_t size, cl_uint count,
                             const cl_mem* objects, const void** places, cl_uint event_count,
                             const cl_event* events, cl_event* event) {
    std::vector<char> block;
    std::vector<const void*> moved_places;
    // The driver has to see arguments that are wrong as they are.
    if (function && (arguments != nullptr) == (size > 0) && (arguments || count == 0)) {
        const NativeHeader header{std::exchange(function, run_native_kernel), arguments != nullptr};
        block.resize(sizeof header + size);
        std::memcpy(block.data(), &header, sizeof header);
        std::ranges::copy(std::span{static_cast<const char*>(arguments), size},
                          block.begin() + sizeof header);
        for (const void* place : list_of(count, places))
            moved_places.push_back(block.data() + sizeof header +
                                   (address_of(place) - address_of(arguments)));
        if (!moved_places.empty()) places = moved_places.data();
        arguments = block.data();
        size = block.size();
    }
    return enqueue<describe::native_kernel>(call, next, queue, function, arguments, size, count, objects,
                                            places, event_count, events, event);
}

cl_int enqueue_svm_free(Call& call, decltype(clEnqueueSVMFree)* next, cl_command_queue queue, cl_uint count,
                        void** pointers, FreeCallback function, void* data, cl_uint event_count,
                        const cl_event* events, cl_event* event) {
    PendingFree* pending = nullptr;
    if (function) {
        const model::ObjectTable& objects = call.known().objects;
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
