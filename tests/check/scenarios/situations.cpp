// Five situations that keep coming up in users' forums.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <atomic>
#include <thread>

#include "scenarios/scenario.hpp"

// Releasing the event is fine; not flushing its queue is not.
REPORTS(situation, event_released_after_passing_it_to_another_queue, "error[missing-flush]") {
    cl_event written = nullptr;
    upload(w.q, w.data, w.host.data(), {}, &written);  // here
    cl_command_queue second = w.queue();
    launch(second, w.bump, {written});
    ok(clReleaseEvent(written));
    ok(clFinish(second));
}

SILENT(situation, wrapper_member_reused_for_every_enqueue) {
    const cl::CommandQueue queue{w.q, true};
    cl::Event member;
    for (int i = 0; i < 10; ++i)
        ok(queue.enqueueNDRangeKernel(cl::Kernel{w.bump, true}, {}, {64}, {}, nullptr, &member));
    member = cl::Event{};
}

REPORTS(situation, wrapper_member_filled_through_its_raw_handle, "error[leak]") {
    cl::Event member;
    for (int i = 0; i < 10; ++i) launch(w.q, w.bump, {}, &member());  // here
}

REPORTS(situation, wrapper_also_released_by_hand, "error[use-after-release]") {
    cl::Event member;
    launch(w.q, w.bump, {}, &member());
    ok(clReleaseEvent(member()));
    member = cl::Event{};  // here
}

SCENARIO(situation, buffer_released_behind_a_user_event, "error[release-before-user-event]", "strict") {
    cl_event gate = w.gate();
    cl_mem second = w.new_buffer();
    upload(w.q, w.data, w.host.data(), {gate});
    upload(w.q, second, w.host.data());
    ok(clReleaseMemObject(second));  // here
    open(gate);
}

SCENARIO(situation, event_overwritten_in_a_loop_and_spun_on, "error[leak] advice[busy-wait]", "strict") {
    // The gate stands for kernels that take a while.
    cl_event slow = w.gate();
    launch(w.q, w.bump, {slow});
    cl_event done = nullptr;
    for (int i = 1; i <= 100; ++i) {
        launch(w.q, w.bump, {}, &done);  // here
        if (i % 10 == 0) ok(clFlush(w.q));
    }
    std::atomic<int> polls = 0;
    const std::jthread device{[&] {
        do sleep_ms(20);
        while (polls < 5000);
        open(slow);
    }};
    while (status_of(done) > CL_COMPLETE) ++polls;  // here
    require(fetch(w.q, w.data) == 101);
    ok(clReleaseEvent(done));
}

REPORTS(situation, scheduler_waits_for_a_callback_without_a_flush, "warning[missing-flush]") {
    for (int job = 0; job < 3; ++job) {
        cl_event* done = w.event();
        launch(w.q, w.bump, {}, done);  // here
        Callback{*done}.await();
    }
}
