// The five situations of users' forums, with their faults.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include "mend/slow.hpp"

SCENARIO(situation, event_released_after_passing_it_to_another_queue, "repaired[missing-flush]", "strict") {
    cl_command_queue second = w.queue();
    for (int round = 1; round <= 5; ++round) {
        cl_event written = nullptr;
        w.host[0] = round;
        upload(w.q, w.data, w.host.data(), {}, &written);  // here
        launch(second, w.bump, {written});
        ok(clReleaseEvent(written));
        require(fetch(second, w.data) == round + 1);
    }
}

SCENARIO(situation, wrapper_filled_and_released_by_hand, "repaired[leak] repaired[use-after-release]",
         "strict") {
    cl::Event member;
    for (int i = 0; i < 1000; ++i) {
        launch(w.q, w.bump, {}, &member());  // here
        if (i % 100 == 99) wait(member());
    }
    cl::Event other;
    launch(w.q, w.bump, {}, &other());
    ok(clReleaseEvent(other()));
    launch(w.q, w.bump, {}, w.event());
    other = cl::Event{};  // here
    require(fetch(w.q, w.data) == 1002);
}

SCENARIO(situation, buffer_released_behind_a_user_event, "repaired[release-before-user-event]", "strict") {
    cl_event gate = w.gate();
    cl_mem second = w.new_buffer();
    static sem_t deleted;
    sem_init(&deleted, 0, 0);
    ok(clSetMemObjectDestructorCallback(second, [](cl_mem, void*) { sem_post(&deleted); }, nullptr));
    w.host[0] = 9;
    upload(w.q, w.data, w.host.data(), {gate});
    upload(w.q, second, w.host.data());
    ok(clReleaseMemObject(second));  // here
    open(gate);
    require(fetch(w.q, w.data) == 9);
    ok(clFinish(w.q));
    while (sem_wait(&deleted) != 0) {
    }
}

SCENARIO(situation, event_overwritten_in_a_short_loop, "repaired[leak]", "") {
    cl_event done = nullptr;
    for (int i = 0; i < 100; ++i) {
        launch(w.q, w.bump, {}, &done);  // here
        wait(done);
    }
    ok(clReleaseEvent(done));
}

SCENARIO(situation, event_overwritten_in_a_loop_and_spun_on, "repaired[leak] repaired[missing-flush]",
         "strict") {
    cl_event done = nullptr;
    for (int i = 1; i <= 2005; ++i) {
        launch(w.q, w.bump, {}, &done);  // here
        if (i % 10 == 0) ok(clFlush(w.q));
        if (i % 500 == 0) poll(done, 0);
    }
    poll(done, 0);
    require(fetch(w.q, w.data) == 2005);
    ok(clReleaseEvent(done));
}

SCENARIO(situation, scheduler_waits_for_a_callback_without_a_flush, "repaired[missing-flush]", "strict") {
    for (int job = 0; job < 20; ++job) {
        cl_event* done = w.event();
        launch(w.q, w.bump, {}, done);  // here
        Callback{*done}.await();
    }
    require(fetch(w.q, w.data) == 20);
}
