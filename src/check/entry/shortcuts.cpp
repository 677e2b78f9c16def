#include "check/entry/shortcuts.hpp"

namespace cleat::intercept {

model::Kernel* borrow_and_set(model::Caller caller, cl_kernel kernel, cl_uint index, std::size_t size,
                              const void* value) {
    const Session session;
    if (value && session.tracker().lifetimes.host_memory_matters(bytes_at(value, size))) return nullptr;
    return session.state().launch_cache->borrow_and_set(caller, kernel, index, value_of(size, value));
}

bool borrow_and_begin(model::Caller caller, const model::Request& request) {
    const Session session;
    return session.state().launch_cache->borrow_and_begin(caller, request);
}

void abandon_launch() {
    const Session session;
    session.state().launch_cache->abandon_launch();
}

void check_variable(const model::Request& request, const model::Outcome& outcome) {
    const Session session;
    session.tracker().commands.check_variable(request, outcome);
}

void judge_launch(model::Caller caller, const model::Request& request, const model::Outcome& outcome,
                  cl_int code) {
    Session session;
    rules::Tracker& tracker = session.tracker();
    session.state().launch_cache->abandon_launch();
    model::Command command{request};
    tracker.commands.prepare(caller, command);
    rules::CommandTracker::conclude(command);
    if (code == CL_SUCCESS) {
        tracker.commands.commit(caller, command, outcome);
    } else {
        tracker.failed(rules::EnqueueFailed{caller, command, code, session.why_failed(code, &command)});
    }
}

void judge_failure(model::Caller caller, cl_int code, cl_kernel kernel, cl_uint index) {
    Session session;
    if (auto* known = session.known().objects.find_as<model::Kernel>(kernel))
        rules::KernelTracker::failed_to_set(*known, index);
    session.tracker().failed(rules::CallFailed{caller, code, session.why_failed(code)});
}

}  // namespace cleat::intercept
