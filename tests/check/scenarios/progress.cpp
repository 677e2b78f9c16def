// missing-flush, blocking-in-callback and unfinished-at-exit.
#include <mutex>
#include <thread>

#include "scenarios/scenario.hpp"

REPORTS(missing_flush, behind_a_flushed_queue, "error[missing-flush]") {
    cl_event* first = w.event();
    cl_event* second = w.event();
    cl_command_queue relay = w.queue();
    launch(w.q, w.bump, {}, first);  // here
    launch(relay, w.bump, {*first}, second);
    ok(clFlush(relay));
    fetch(w.queue(), w.data, {*second});
}

REPORTS(missing_flush, flush_came_before_the_enqueue, "error[missing-flush]") {
    cl_event* done = w.event();
    ok(clFlush(w.q));
    launch(w.q, w.bump, {}, done);  // here
    fetch(w.queue(), w.data, {*done});
}

REPORTS(missing_flush, polled, "error[missing-flush]") {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);  // here
    poll(*done, 0);
}

SCENARIO(missing_flush, polled_through_its_end_time, "error[missing-flush]", "sleeps") {
    cl_event* done = w.event();
    launch(w.queue(CL_QUEUE_PROFILING_ENABLE), w.bump, {}, done);  // here
    cl_ulong end = 0;
    while (clGetEventProfilingInfo(*done, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) != CL_SUCCESS)
        sleep_ms(1);
}

SCENARIO(missing_flush, poll_that_hangs_on_a_strict_driver, "error[missing-flush]", "hangs strict sleeps") {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);  // here
    poll(*done);
}

SCENARIO(missing_flush, callback_that_hangs_on_a_strict_driver, "warning[missing-flush]", "hangs strict") {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);  // here
    Callback{*done}.await();
}

SCENARIO(missing_flush, wait_that_hangs_on_a_strict_driver, "error[missing-flush]", "hangs strict") {
    cl_event* done = w.event();
    upload(w.q, w.data, w.host.data(), {}, done);  // here
    fetch(w.queue(), w.data, {*done});
}

REPORTS(missing_flush, enqueued_by_a_callback, "warning[missing-flush] *[leak]") {
    cl_event gate = w.gate();
    Callback callback{gate, [&](cl_event) { fill(w.q, w.data); }};  // here
    open(gate);
    callback.await();
    sleep_ms(100);
    std::exit(0);
}

SCENARIO(missing_flush, flushed_between_the_enqueue_and_the_wait, "", "strict") {
    cl_event* done = w.event();
    cl_command_queue second = w.queue();
    launch(w.q, w.bump, {}, done);
    launch(second, w.bump, {*done});
    ok(clFlush(w.q));
    require(fetch(second, w.data) == 2);
}

SILENT(missing_flush, flushed_by_a_release_that_is_not_the_last) {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);
    ok(clRetainCommandQueue(w.q));
    ok(clReleaseCommandQueue(w.q));
    fetch(w.queue(), w.data, {*done});
}

SILENT(missing_flush, one_wait_lists_events_of_both_queues) {
    cl_event* first = w.event();
    cl_event* second = w.event();
    launch(w.q, w.bump, {}, first);
    launch(w.queue(), w.bump, {*first}, second);
    ok(clWaitForEvents(2, std::array{*second, *first}.data()));
}

SCENARIO(missing_flush, another_thread_flushes_after_the_wait_began, "", "strict") {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);
    const std::jthread flusher{[&] {
        sleep_ms(100);
        ok(clFlush(w.q));
    }};
    fetch(w.queue(), w.data, {*done});
}

SCENARIO(missing_flush, a_few_polls_and_a_callback_before_the_wait, "", "strict") {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);
    Callback callback{*done};
    for (int i = 0; i < 5; ++i) status_of(*done);
    wait(*done);
    callback.await();
}

SILENT(missing_flush, flush_comes_with_a_late_opening_of_the_gate) {
    cl_event gate = w.gate();
    cl_event* done = w.event();
    launch(w.q, w.bump, {gate}, done);
    Callback callback{*done};
    sleep_ms(1300);
    open(gate);
    ok(clFlush(w.q));
    callback.await();
}

SILENT(missing_flush, held_callback_takes_a_lock_that_covers_the_flush) {
    std::mutex mutex;
    cl_event gate = w.gate();
    cl_event* done = w.event();
    launch(w.q, w.bump, {gate}, done);
    Callback callback{*done, [&](cl_event) { const std::scoped_lock lock{mutex}; }};
    open(gate);
    sleep_ms(200);
    {
        const std::scoped_lock lock{mutex};
        ok(clFlush(w.q));
    }
    callback.await();
}

SCENARIO(blocking_in_callback, wait_for_a_finished_event, "error[blocking-in-callback]", "hangs") {
    cl_event finished = w.gate();
    open(finished);
    cl_event gate = w.gate();
    Callback callback{gate, [&](cl_event) { wait(finished); }};  // here
    open(gate);
    callback.await();
}

SCENARIO(blocking_in_callback, finish_in_a_destructor_callback, "error[blocking-in-callback]", "hangs") {
    cl_mem buffer = w.new_buffer();
    const auto finish = [](cl_mem, void* queue) { clFinish(static_cast<cl_command_queue>(queue)); };  // here
    static sem_t deleted;
    sem_init(&deleted, 0, 0);
    // These run newest first.
    ok(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void*) { sem_post(&deleted); }, nullptr));
    ok(clSetMemObjectDestructorCallback(buffer, finish, w.q));
    ok(clReleaseMemObject(buffer));
    sem_wait(&deleted);
}

SCENARIO(blocking_in_callback, queue_creation, "error[blocking-in-callback]", "hangs") {
    cl_event gate = w.gate();
    Callback callback{gate, [&](cl_event) { w.queue(); }};  // here
    open(gate);
    callback.await();
}

SILENT(blocking_in_callback, calls_that_do_not_block_and_a_wait_afterwards) {
    cl_event gate = w.gate();
    cl_event next = w.gate();
    Callback callback{gate, [&](cl_event) {
                          fill(w.q, w.buffer());
                          ok(clFlush(w.q));
                          open(next);
                      }};
    open(gate);
    wait(next);
    callback.await();
}

REPORTS(unfinished_at_exit, queue_released_with_a_read_pending, "warning[unfinished-at-exit]") {
    static Ints result;
    cl_command_queue queue = w.new_queue();
    download(queue, w.data, result.data());  // here
    fill(queue, w.data);
    ok(clReleaseCommandQueue(queue));
    sleep_ms(100);
}

REPORTS(unfinished_at_exit, only_one_branch_of_an_out_of_order_queue_awaited, "warning[unfinished-at-exit]") {
    cl_command_queue queue = w.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    fill(queue, w.buffer());  // here
    fetch(queue, w.data);
    ok(clReleaseCommandQueue(queue));
    sleep_ms(100);
}

SILENT(unfinished_at_exit, covered_by_another_queue_a_callback_or_a_poll) {
    for (int way = 0; way < 3; ++way) {
        cl_command_queue queue = w.new_queue();
        cl_mem buffer = w.buffer();
        cl_event* done = w.event();
        fill(queue, buffer, 0, bytes, {}, done);
        ok(clReleaseCommandQueue(queue));
        if (way == 0) fetch(w.q, buffer, {*done});
        if (way == 1) Callback{*done}.await();
        if (way == 2) poll(*done);
    }
}

SILENT(unfinished_at_exit, trailing_unmap_and_marker) {
    cl_command_queue queue = w.new_queue();
    unmap(queue, w.data, map(queue, w.data, CL_MAP_READ));
    ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
    ok(clReleaseCommandQueue(queue));
    sleep_ms(100);
}
