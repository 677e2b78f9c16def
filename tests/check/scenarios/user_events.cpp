// release-before-user-event and user-event-never-set.
#include <thread>

#include "scenarios/scenario.hpp"

REPORTS(release_before_user_event, kernel_blocked_through_another_queue, "error[release-before-user-event]") {
    cl_event gate = w.gate();
    cl_event* first = w.event();
    launch(w.q, w.bump, {gate}, first);
    cl_kernel kernel = w.new_kernel("bump", {w.data});
    launch(w.queue(), kernel, {*first});
    ok(clReleaseKernel(kernel));  // here
    open(gate);
}

REPORTS(release_before_user_event, queue, "error[release-before-user-event]") {
    cl_event gate = w.gate();
    cl_command_queue queue = w.new_queue();
    cl_event* done = w.event();
    launch(queue, w.bump, {gate}, done);
    ok(clReleaseCommandQueue(queue));  // here
    open(gate);
    wait(*done);
}

SILENT(release_before_user_event, events_other_objects_and_extra_references) {
    cl_event gate = w.gate();
    cl_mem unrelated = w.new_buffer();
    fill(w.q, unrelated);
    cl_event done = nullptr;
    launch(w.q, w.bump, {gate}, &done);
    ok(clReleaseEvent(done));
    ok(clReleaseMemObject(unrelated));
    ok(clRetainMemObject(w.data));
    ok(clReleaseMemObject(w.data));
    open(gate);
}

SILENT(release_before_user_event, set_just_before) {
    cl_event gate = w.gate();
    cl_mem buffer = w.new_buffer();
    fill(w.q, buffer, 0, bytes, {gate});
    std::thread{open, gate}.join();
    ok(clReleaseMemObject(buffer));
}

SILENT(release_before_user_event, independent_command_of_an_out_of_order_queue) {
    cl_command_queue queue = w.unordered_queue();
    cl_event gate = w.gate();
    launch(queue, w.bump, {gate});
    cl_mem buffer = w.new_buffer();
    fill(queue, buffer);
    ok(clReleaseMemObject(buffer));
    open(gate);
}

SCENARIO(user_event_never_set, released_unset, "error[user-event-never-set]", "hangs") {
    cl_event gate = w.new_gate();
    launch(w.q, w.bump, {gate});
    ok(clReleaseEvent(gate));  // here
}

REPORTS(user_event_never_set, unset_at_exit, "error[user-event-never-set] *[leak]") {
    launch(w.q, w.bump, {w.gate()});  // here
    std::exit(0);
}

SCENARIO(user_event_never_set, blocks_a_call, "error[user-event-never-set]", "hangs strict") {
    launch(w.q, w.bump, {w.gate()});
    fetch(w.q, w.data);  // here
}

SCENARIO(user_event_never_set, blocks_a_wait_of_the_programs_own, "error[user-event-never-set]", "hangs") {
    cl_event* done = w.event();
    launch(w.q, w.bump, {w.gate()}, done);  // here
    ok(clFlush(w.q));
    Callback{*done}.await();
}

SCENARIO(user_event_never_set, second_of_two, "error[user-event-never-set]", "hangs") {
    cl_event first = w.gate();
    launch(w.q, w.bump, {first, w.gate()});
    const std::jthread opener{[&] {
        sleep_ms(100);
        open(first);
    }};
    ok(clFinish(w.q));  // here
}

SCENARIO(user_event_never_set, set_late_by_another_thread, "", "strict") {
    cl_event gate = w.gate();
    launch(w.q, w.bump, {gate});
    const std::jthread opener{[&] {
        sleep_ms(300);
        open(gate);
    }};
    require(fetch(w.q, w.data) == 1);
}

SILENT(user_event_never_set, nobody_waits_for_it) { w.gate(); }

SILENT(user_event_never_set, another_reference_remains) {
    cl_event gate = w.gate();
    launch(w.q, w.bump, {gate});
    ok(clRetainEvent(gate));
    ok(clReleaseEvent(gate));
    open(gate);
}

SILENT(user_event_never_set, cancelled) {
    cl_event gate = w.gate();
    cl_event* done = w.event();
    launch(w.q, w.bump, {gate}, done);
    ok(clSetUserEventStatus(gate, -1));
    require(clWaitForEvents(1, done) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}
