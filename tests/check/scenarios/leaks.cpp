#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "scenarios/scenario.hpp"

REPORTS(leak, one_buffer, "error[leak]") {
    w.new_buffer();  // here
}

REPORTS(leak, kernel_made_for_every_launch, "error[leak]") {
    for (int i = 0; i < 3; ++i) launch(w.q, w.new_kernel("bump", {w.data}));  // here
}

REPORTS(leak, queue_kept_until_exit, "warning[leak]") {
    w.new_queue();  // here
}

REPORTS(leak, pool_of_queues_kept_until_exit, "warning[leak]") {
    for (int i = 0; i < 4; ++i) w.new_queue();  // here
}

REPORTS(leak, cache_of_distinct_kernels, "warning[leak]") {
    for (const char* name : {"bump", "twice", "stamp"}) {
        w.new_kernel(name);  // here
        launch(w.q, w.bump);
    }
}

REPORTS(leak, cache_of_distinct_programs, "warning[leak]") {
    for (int i = 0; i < 20; ++i) w.new_program(("// " + std::to_string(i)).c_str());  // here
}

REPORTS(leak, one_program_again_and_again, "error[leak]") {
    for (int i = 0; i < 3; ++i) w.new_program("// always the same");  // here
}

REPORTS(leak, extra_retain_among_balanced_ones, "error[leak]") {
    const auto borrow = [&] {
        ok(clRetainMemObject(w.data));
        ok(clReleaseMemObject(w.data));
    };
    borrow();
    ok(clRetainMemObject(w.data));  // here
    borrow();
}

REPORTS(leak, event_of_a_blocking_call, "error[leak]") {
    cl_event event = nullptr;
    ok(clEnqueueReadBuffer(w.q, w.data, CL_TRUE, 0, bytes, w.host.data(), 0, nullptr, &event));  // here
}

REPORTS(leak, sub_buffer_of_a_released_parent, "error[leak]") {
    cl_mem parent = w.new_buffer();
    const cl_buffer_region half{0, bytes / 2};
    clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, nullptr);  // here
    ok(clReleaseMemObject(parent));
}

REPORTS(leak, kernels_made_all_at_once, "warning[leak]") {
    std::array<cl_kernel, 8> kernels{};
    ok(clCreateKernelsInProgram(w.program, kernels.size(), kernels.data(), nullptr));  // here
}

REPORTS(leak, sub_devices, "warning[leak]") {
    const cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id part = nullptr;
    needs(clCreateSubDevices(w.device, halves, 1, &part, nullptr) == CL_SUCCESS);  // here
}

REPORTS(leak, linked_program, "warning[leak]") {
    cl_program unit = w.new_program("kernel void nothing() {}");
    ok(clCompileProgram(unit, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
    clLinkProgram(w.context, 0, nullptr, "", 1, &unit, nullptr, nullptr, nullptr);  // here
    ok(clReleaseProgram(unit));
}

SCENARIO(leak, piling_up_before_a_crash, "warning[leak]", "dies") {
    cl_event done = nullptr;
    for (int i = 0; i < 100; ++i) launch(w.q, w.bump, {}, &done);  // here
    std::raise(SIGKILL);
}

SCENARIO(leak, held_at_a_crash, "", "dies") {
    for (int i = 0; i < 100; ++i) w.new_buffer();
    std::raise(SIGKILL);
}

SCENARIO(leak, held_at_an_exit_from_a_signal_handler, "", "dies") {
    std::signal(SIGUSR1, std::exit);
    std::raise(SIGUSR1);
}

REPORTS(leak, held_when_the_program_gives_up_on_an_error, "warning[failed-call]") {
    ok(clSetKernelArg(w.bump, 9, sizeof w.data, &w.data));  // here
}

SILENT(leak, root_device_retained_and_kernels_only_counted) {
    ok(clRetainDevice(w.device));
    cl_uint kernels = 0;
    ok(clCreateKernelsInProgram(w.program, 0, nullptr, &kernels));
}

namespace {

struct ReleasedAtExit {
    cl_mem buffer = nullptr;
    ~ReleasedAtExit() {
        if (buffer) clReleaseMemObject(buffer);
    }
} released_at_exit;

}  // namespace

SILENT(leak, released_by_a_static_destructor) { released_at_exit.buffer = w.new_buffer(); }

SILENT(leak, inherited_by_a_forked_child) {
    const pid_t child = fork();
    if (child == 0) std::exit(0);
    require(waitpid(child, nullptr, 0) == child);
}

REPORTS(leak, left_to_a_callback_that_has_yet_to_run, "*[release-before-user-event]") {
    cl_event never = w.new_gate();
    ok(clSetEventCallback(
        never, CL_COMPLETE, [](cl_event self, cl_int, void*) { clReleaseEvent(self); }, nullptr));
}
