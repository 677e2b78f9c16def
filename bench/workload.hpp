// The work that all variants share, so that they differ only in how they give it to the driver.
#pragma once

#include <cleat/cleat.hpp>

#include <benchmark/benchmark.h>

#include <atomic>
#include <ctime>
#include <thread>

inline void require_success(cl_int status) {
    if (status != CL_SUCCESS) throw std::runtime_error(cleat::status_name(status));
}

/// How many cores the process keeps busy while this thread sleeps.
inline double busy_cores(std::chrono::milliseconds pause) {
    const std::clock_t before = std::clock();
    const auto started = std::chrono::steady_clock::now();
    std::this_thread::sleep_for(pause);
    const std::chrono::duration<double> slept = std::chrono::steady_clock::now() - started;
    return static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / slept.count();
}

/// NVIDIA's driver keeps a core busy for some 160 ms after a callback, which is not the next variant's doing.
inline void wait_until_quiet() {
    for (int round = 0; round < 50 && busy_cores(std::chrono::milliseconds{10}) > 0.3; ++round) continue;
}

/// Set by main(). One serves all benchmarks, since a GPU takes long to open.
inline cleat::context bench_context;

/// A counter on the device, and two kernels that add to it.
struct workload {
    // Not 1, which takes a slow path in NVIDIA's driver.
    static constexpr std::size_t size = 64;
    static constexpr const char* source = R"(
        kernel void add(global uint* counter, uint amount) { counter[get_global_id(0)] += amount; }
        kernel void add_twice(global uint* counter, uint amount) { counter[get_global_id(0)] += 2 * amount; })";

    cleat::context ctx = bench_context;
    cleat::queue queue{ctx};
    cleat::program program = ctx.build(source);
    cleat::kernel<cleat::inout<unsigned>, unsigned> add =
        program.kernel<cleat::inout<unsigned>, unsigned>("add");
    decltype(add) add_twice = program.kernel<cleat::inout<unsigned>, unsigned>("add_twice");
    cleat::buffer<unsigned> counter = queue.upload(std::vector(size, 0U));

    /// Some drivers finish compiling only at the first launch.
    workload() {
        wait_until_quiet();
        queue.run(add, size, counter, 0U);
        queue.run(add_twice, size, counter, 0U);
        queue.finish();
    }

    void expect_count(unsigned expected) const {
        if (queue.download(counter).get() != std::vector(size, expected))
            throw std::runtime_error("wrong result");
    }
};

/// The same objects for the C API. The counter is set once, as a careful programmer would.
struct raw_workload {
    cl_command_queue queue;
    cl_kernel add;
    cl_kernel add_twice;

    explicit raw_workload(const workload& work)
        : queue(work.queue.native()), add(work.add.native()), add_twice(work.add_twice.native()) {
        cl_mem counter = work.counter.native();
        for (cl_kernel kernel : {add, add_twice})
            require_success(clSetKernelArg(kernel, 0, sizeof counter, &counter));
    }

    void launch(cl_kernel kernel, unsigned amount, cl_event* event = nullptr) const {
        require_success(clSetKernelArg(kernel, 1, sizeof amount, &amount));
        require_success(
            clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &workload::size, nullptr, 0, nullptr, event));
    }
};

inline cleat::owned<cl_mem> create_raw_buffer(std::size_t bytes, cl_mem_flags flags = 0) {
    cl_int status = CL_SUCCESS;
    cl_mem made = clCreateBuffer(bench_context.native(), CL_MEM_READ_WRITE | flags, bytes, nullptr, &status);
    require_success(status);
    return cleat::adopt(made);
}

/// The length of the chain in `tasks`.
inline constexpr unsigned chained_tasks = 1000;

/// Counts callbacks, and lets a thread sleep until there have been enough.
class tally {
public:
    void expect(unsigned total) { expected_ = total; }

    void count() {
        if (++seen_ == expected_) seen_.notify_one();
    }

    void wait() const {
        for (unsigned seen = seen_; seen != expected_; seen = seen_) seen_.wait(seen);
    }

    static void CL_CALLBACK on_complete(cl_event /*event*/, cl_int /*status*/, void* self) {
        static_cast<tally*>(self)->count();
    }

private:
    std::atomic<unsigned> seen_ = 0;
    std::atomic<unsigned> expected_ = 0;
};

/// Times batches of rounds of two launches. `round(amount)` launches both kernels.
void measure_launches(benchmark::State& state, const workload& work, auto round, auto finish) {
    constexpr unsigned rounds = 1000;
    unsigned expected = 0;
    for (auto _ : state) {
        for (unsigned amount = 0; amount < rounds; ++amount) round(amount);
        finish();
        expected += 3 * (rounds * (rounds - 1) / 2);
    }
    state.SetItemsProcessed(state.iterations() * rounds * 2);
    work.expect_count(expected);
}
