#pragma once

#include "check/actions/call.hpp"
#include "check/actions/queue_probe.hpp"
#include "check/actions/staging.hpp"
#include "check/process/opencl.hpp"

namespace cleat::intercept {

/// Carries out the rules' plan for one call. All that they change for the driver or the program is done here.
class Executor {
public:
    explicit Executor(Call& call) : Executor{call, call.caller} {}
    Executor(Session& session, const model::Caller& caller)
        : session_{session}, caller_{caller}, plan_{caller.plan} {}

    /// Whether to keep the call from the driver, and return `code` in its place.
    bool stops() const {
        // Once checking has stopped, the model lacks objects that are sound.
        if ((plan_.refusal == 0 && !plan_.drop) || has_stopped) return false;
        if (plan_.refusal != 0) session_.tracker().refused();
        return true;
    }
    cl_int code() const { return plan_.refusal; }

    /// Takes the steps that have been planned so far.
    void take_steps() {
        if (plan_.steps) take(*std::exchange(plan_.steps, nullptr));
    }
    /// Whether a call that failed with this code should be made again, since memory has been freed for it.
    bool makes_room(cl_int code) {
        return code != CL_SUCCESS && session_.process().options.mend && try_to_make_room(code);
    }
    /// After the tracker has taken a release. Tells whether the driver is to hear of it.
    bool forwards_release(const model::Object* object);

    /// Whether it would use the command's event, also where the program asks for none.
    bool wants_event() const { return plan_.time_command || plan_.stage_source || plan_.await_transfer; }

    /// Has the driver take an enqueue. `forward` gets the wait list, the place for the event, and how far to
    /// move the address of the source. With `takes_event`, the driver accepts an event where the program
    /// passed none.
    template <class Forward>
    cl_int enqueue(const model::Command& command, bool takes_event, const Forward& forward) {
        const model::Request& request = command.request;
        std::vector<model::Handle> copy;
        if (plan_.copy_wait_list) copy.assign(request.wait_list.begin(), request.wait_list.end());
        const void* list = copy.empty() ? request.wait_list.data() : copy.data();
        event_ =
            static_cast<cl_event*>(static_cast<void*>(const_cast<model::Handle*>(request.event_variable)));
        is_timed_ = plan_.time_command && takes_event && session_.process().options.device_times;
        if (plan_.stage_source) stage(command, takes_event);
        if (!event_ && takes_event && (is_timed_ || staging_.needs_event() || plan_.await_transfer))
            event_ = &own_event_;
        for (;;) {
            const cl_int code = session_.unlocked(
                [&] { return forward(static_cast<const cl_event*>(list), event_, staging_.shift()); });
            if (makes_room(code)) continue;
            if (code != CL_SUCCESS) staging_.abandon(command);
            return code;
        }
    }

    /// After the tracker has taken the command.
    void follow_up(const model::Command& command) {
        if (plan_.probe_queue) probe(session_, *command.queue);
        if (plan_.time_command) time(command);
        if (session_.process().options.mend) repair(command);
    }

    /// Has the driver take a clFinish.
    template <class Forward>
    cl_int finish(const model::Queue* queue, const Forward& forward) {
        const cl_event marker = queue && session_.process().options.mend ? mark_finish(*queue) : nullptr;
        return session_.unlocked([&] {
            const cl_int code = forward();
            if (!marker) return code;
            clWaitForEvents(1, &marker);
            clReleaseEvent(marker);
            return code;
        });
    }

    /// After the driver has ended a wait: goes on blocking for as long as the rules ask.
    void hold_back(const model::Wait& wait);

    /// For a new event, which the tracker has taken.
    cl_event event_to_show(cl_event event);
    cl_int status_to_show(cl_int status) const { return plan_.show_queued ? CL_QUEUED : status; }

private:
    void time(const model::Command& command);
    void take(const model::Steps& steps);
    bool try_to_make_room(cl_int code);
    void stage(const model::Command& command, bool takes_event);
    void repair(const model::Command& command);
    /// A marker to wait for as well, where the driver's clFinish is not enough.
    cl_event mark_finish(const model::Queue& queue);

    Session& session_;
    const model::Caller& caller_;
    model::Plan& plan_;
    cl_event* event_ = nullptr;
    cl_event own_event_ = nullptr;
    bool is_timed_ = false;
    Staging staging_;
};

}  // namespace cleat::intercept
