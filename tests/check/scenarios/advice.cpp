// busy-wait and redundant-wait. queue-backlog needs more commands, and is tested on the model.
#include <thread>

#include "scenarios/scenario.hpp"

namespace {

/// Gives the event of a flushed launch that takes a while.
cl_event slow_launch(World& w, std::jthread& opener) {
    cl_event gate = w.gate();
    cl_event* done = w.event();
    launch(w.q, w.bump, {gate}, done);
    ok(clFlush(w.q));
    opener = std::jthread{[gate] {
        sleep_ms(200);
        open(gate);
    }};
    return *done;
}

}  // namespace

SILENT(busy_wait, polls_with_sleep_between) {
    std::jthread opener;
    poll(slow_launch(w, opener));
}

SILENT(busy_wait, short_spin_before_a_wait) {
    cl_event gate = w.gate();
    cl_event* done = w.event();
    launch(w.q, w.bump, {gate}, done);
    ok(clFlush(w.q));
    for (int i = 0; i < 2000; ++i) status_of(*done);
    open(gate);
    wait(*done);
}

SILENT(busy_wait, sweep_over_several_events) {
    std::jthread opener;
    cl_event first = slow_launch(w, opener);
    cl_event* second = w.event();
    launch(w.q, w.bump, {}, second);
    ok(clFlush(w.q));
    while (status_of(first) + status_of(*second) > CL_COMPLETE) {
    }
}

REPORTS(redundant_wait, finish_after_a_blocking_read, "advice[redundant-wait]") {
    for (int i = 0; i < 20; ++i) {
        fetch(w.q, w.data);
        ok(clFinish(w.q));  // here
    }
}

REPORTS(redundant_wait, finish_after_every_launch, "advice[redundant-wait]") {
    for (int i = 0; i < 100; ++i) {
        ok(clSetKernelArg(w.bump, 0, sizeof w.data, &w.data));
        launch(w.q, w.bump);
        ok(clFinish(w.q));  // here
    }
}

SILENT(redundant_wait, wait_after_polling) {
    for (int i = 0; i < 20; ++i) {
        cl_event* done = w.event();
        launch(w.q, w.bump, {}, done);
        ok(clFlush(w.q));
        poll(*done);
        wait(*done);
    }
}

SILENT(redundant_wait, finish_for_results_for_profiling_and_to_throttle) {
    cl_command_queue profiled = w.queue(CL_QUEUE_PROFILING_ENABLE);
    for (int i = 0; i < 100; ++i) {
        download(w.q, w.data, w.host.data());
        ok(clFinish(w.q));
    }
    for (int i = 0; i < 100; ++i) {
        launch(profiled, w.bump);
        ok(clFinish(profiled));
    }
    for (int i = 1; i <= 1000; ++i) {
        launch(w.q, w.bump);
        if (i % 10 == 0) ok(clFinish(w.q));
    }
}
