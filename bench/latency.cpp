// The time from one launch on an idle device until the host's code runs in answer.
#include "workload.hpp"

#include <cstdio>
#include <thread>

namespace {

using steady = std::chrono::steady_clock;

/// Notes when the answer came.
struct stopwatch {
    steady::time_point stopped;
    std::atomic<bool> running = false;

    void stop() {
        stopped = steady::now();
        running = false;
    }
};

/// How many cores the process keeps busy from a millisecond after its last launch.
std::string describe_idle_load() {
    using namespace std::chrono_literals;
    std::this_thread::sleep_for(1ms);
    char text[32];
    std::snprintf(text, sizeof text, "idle: %.2f cores", busy_cores(20ms));
    return text;
}

void measure_latency(benchmark::State& state, const workload& work, auto launch) {
    // Static, because a callback may still be inside stop() when the wait ends.
    static stopwatch watch;
    for (auto _ : state) {
        watch.running = true;
        const auto started = steady::now();
        launch(watch);
        // Not a sleep: a thread that has just woken launches more slowly, and `wait` on a GPU never sleeps.
        while (watch.running) std::this_thread::yield();
        state.SetIterationTime(std::chrono::duration<double>(watch.stopped - started).count());
    }
    state.SetLabel(describe_idle_load());
    work.expect_count(state.iterations());
}

void latency_wait(benchmark::State& state) {
    const workload work;
    const raw_workload raw{work};
    measure_latency(state, work, [&](stopwatch& watch) {
        cl_event event = nullptr;
        raw.launch(raw.add, 1, &event);
        require_success(clWaitForEvents(1, &event));
        watch.stop();
        clReleaseEvent(event);
    });
}

void latency_callback(benchmark::State& state) {
    const workload work;
    const raw_workload raw{work};
    measure_latency(state, work, [&](stopwatch& watch) {
        const auto stop = [](cl_event, cl_int, void* target) { static_cast<stopwatch*>(target)->stop(); };
        cl_event event = nullptr;
        raw.launch(raw.add, 1, &event);
        require_success(clSetEventCallback(event, CL_COMPLETE, stop, &watch));
        require_success(clFlush(raw.queue));
        clReleaseEvent(event);
    });
}

void latency_cleat(benchmark::State& state) {
    const workload work;
    measure_latency(state, work, [&](stopwatch& watch) {
        work.queue.submit(work.add, workload::size, work.counter, 1U).then([&watch] { watch.stop(); });
    });
}

}  // namespace

BENCHMARK(latency_wait)->Name("latency/wait")->UseManualTime();
BENCHMARK(latency_callback)->Name("latency/callback")->UseManualTime();
BENCHMARK(latency_cleat)->Name("latency/cleat")->UseManualTime();
