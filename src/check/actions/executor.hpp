#pragma once

#include "check/actions/call.hpp"
#include "check/process/opencl.hpp"

namespace cleat::intercept {

/// Carries out the rules' plan for one call. All that they change for the driver or the program is done here.
class Executor {
public:
    explicit Executor(Call& call) : call_{call}, plan_{call.caller.plan} {}

    /// Whether to keep the call from the driver, and return `code` in its place.
    bool stops() const {
        // Once checking has stopped, the model lacks objects that are sound.
        if ((plan_.refusal == 0 && !plan_.drop) || has_stopped) return false;
        if (plan_.refusal != 0) call_.tracker().refused();
        return true;
    }
    cl_int code() const { return plan_.refusal; }

    /// Has the driver take an enqueue. `forward` gets the wait list and the place for the event. With
    /// `takes_event`, the driver accepts an event where the program passed none.
    template <class Forward>
    cl_int enqueue(const model::Request& request, bool takes_event, const Forward& forward) {
        std::vector<model::Handle> copy;
        if (plan_.copy_wait_list) copy.assign(request.wait_list.begin(), request.wait_list.end());
        const void* list = copy.empty() ? request.wait_list.data() : copy.data();
        event_ =
            static_cast<cl_event*>(static_cast<void*>(const_cast<model::Handle*>(request.event_variable)));
        is_timed_ = plan_.time_command && takes_event && call_.process().options.device_times;
        if (is_timed_ && !event_) event_ = &own_event_;
        return call_.unlocked([&] { return forward(static_cast<const cl_event*>(list), event_); });
    }

    /// After the tracker has taken the command.
    void follow_up(const model::Command& command) {
        if (plan_.probe_queue) probe(command.queue);
        if (is_timed_) time(command);
    }

    /// After the driver has ended a wait: goes on blocking for as long as the rules ask.
    void hold_back(const model::Wait& wait);

    cl_int status_to_show(cl_int status) const { return plan_.show_queued ? CL_QUEUED : status; }

private:
    [[gnu::cold]] void probe(const model::Ref<model::Queue>& queue);
    void time(const model::Command& command);

    Call& call_;
    model::Plan& plan_;
    cl_event* event_ = nullptr;
    cl_event own_event_ = nullptr;
    bool is_timed_ = false;
};

}  // namespace cleat::intercept
