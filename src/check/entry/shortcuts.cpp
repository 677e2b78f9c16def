#include "check/entry/shortcuts.hpp"

namespace cleat::intercept {

model::Kernel* borrow_and_set(model::Caller caller, cl_kernel kernel, cl_uint index, std::size_t size,
                              const void* value) {
    const Session session;
    if (value && session.checker().host_memory.watches(bytes_at(value, size))) return nullptr;
    return session.state().launch_cache->borrow_and_set(caller, kernel, index, value_of(size, value));
}

bool borrow_and_begin(model::Caller caller, const model::Request& request) {
    const Session session;
    return session.state().launch_cache->borrow_and_begin(caller, request);
}

void check_variable(const model::Request& request, const model::Outcome& outcome) {
    const Session session;
    session.checker().check_variable(request, outcome);
}

void judge_launch(model::Caller caller, const model::Request& request, const model::Outcome& outcome,
                  cl_int code) {
    const Session session;
    rules::Checker& checker = session.checker();
    session.state().launch_cache->abandon_launch();
    model::Command command{request};
    checker.prepare(caller, command);
    rules::Checker::conclude(command);
    if (code == CL_SUCCESS) {
        checker.commit(caller, command, outcome);
    } else {
        checker.failures.enqueue_failed(caller, command, code, session.take_driver_message());
    }
}

void judge_failure(model::Caller caller, cl_int code, cl_kernel kernel, cl_uint index) {
    const Session session;
    if (auto* known = session.checker().model.objects.find_as<model::Kernel>(kernel))
        rules::KernelArguments::failed_to_set(*known, index);
    session.checker().failures.call_failed(caller, code, session.take_driver_message());
}

}  // namespace cleat::intercept
