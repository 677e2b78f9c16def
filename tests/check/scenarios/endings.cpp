// Programs that give up, or that end without their exit handlers.
#include <unistd.h>

#include "scenarios/scenario.hpp"

namespace {

bool has_custom_device(World& w) {
    cl_device_id device = nullptr;
    return clGetDeviceIDs(w.platform, CL_DEVICE_TYPE_CUSTOM, 1, &device, nullptr) == CL_SUCCESS;
}

}  // namespace

SCENARIO(likely_cause, abort_after_a_probe_and_clean_up, "warning[failed-call]", "dies") {
    cl_mem buffer = w.new_buffer();
    needs(!has_custom_device(w));  // here
    ok(clReleaseMemObject(buffer));
    std::abort();
}

SCENARIO(likely_cause, failure_after_an_unknown_query, "warning[failed-call]", "dies") {
    int value = 0;
    if (clGetDeviceInfo(w.device, 0x7777, sizeof value, &value, nullptr) != CL_SUCCESS) _exit(1);  // here
}

SCENARIO(likely_cause, the_program_went_on_before_it_failed, "", "dies") {
    needs(!has_custom_device(w));
    fetch(w.q, w.data);
    std::abort();
}

SILENT(likely_cause, the_program_succeeded) { needs(!has_custom_device(w)); }

REPORTS(leak, events_before_an_abrupt_exit, "error[leak] warning[leak]") {
    cl_event done = nullptr;
    ok(clReleaseMemObject(w.data));
    cl_mem buffer = w.new_buffer();                                                  // here
    for (int round = 0; round < 5; ++round) fill(w.q, buffer, 0, bytes, {}, &done);  // here
    ok(clFinish(w.q));
    _exit(0);
}

SILENT(leak, only_what_is_made_once_before_an_abrupt_exit) {
    ok(clReleaseMemObject(w.data));
    _exit(0);
}

REPORTS(release_before_user_event, context_of_an_idle_one, "error[release-before-user-event]") {
    cl_context context = clCreateContext(nullptr, 1, &w.device, nullptr, nullptr, nullptr);
    cl_event gate = clCreateUserEvent(context, nullptr);
    ok(clReleaseContext(context));  // here
    open(gate);
    ok(clReleaseEvent(gate));
}

SILENT(release_before_user_event, context_of_one_that_is_set) {
    cl_context context = clCreateContext(nullptr, 1, &w.device, nullptr, nullptr, nullptr);
    cl_event gate = clCreateUserEvent(context, nullptr);
    open(gate);
    ok(clReleaseContext(context));
    ok(clReleaseEvent(gate));
}

SCENARIO(likely_cause, a_query_after_the_work_is_done, "", "dies") {
    fetch(w.q, w.data);
    needs(!has_custom_device(w));
    _exit(1);
}

REPORTS(failed_call, an_empty_buffer_is_no_probe, "warning[failed-call]") {
    clCreateBuffer(w.context, 0, 0, nullptr, nullptr);  // here
    w.buffer();
}
