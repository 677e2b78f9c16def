// A kernel that needs a scratch buffer, in a loop.
#include "workload.hpp"

namespace {

struct scratch_workload : workload {
    cleat::kernel<cleat::out<unsigned>, cleat::inout<unsigned>> scribble =
        ctx.build(R"(
            kernel void scribble(global uint* scratch, global uint* counter) {
                size_t index = get_global_id(0);
                scratch[index] = 1;
                if (index == 0) counter[0] += scratch[0];
            })")
            .kernel<cleat::out<unsigned>, cleat::inout<unsigned>>("scribble");

    void launch_raw(cl_mem scratch, std::size_t count) const {
        cl_kernel kernel = scribble.native();
        require_success(clSetKernelArg(kernel, 0, sizeof scratch, &scratch));
        require_success(
            clEnqueueNDRangeKernel(raw_queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
    }

    void prepare_raw() {
        raw_queue = queue.native();
        cl_mem raw_counter = counter.native();
        require_success(clSetKernelArg(scribble.native(), 1, sizeof raw_counter, &raw_counter));
    }

    cl_command_queue raw_queue = nullptr;
};

void measure_temporaries(benchmark::State& state, const workload& work, std::size_t count, auto use_one,
                         auto finish) {
    const unsigned batch = count * sizeof(unsigned) > (8U << 20) ? 20 : 200;
    use_one();
    finish();
    for (auto _ : state) {
        for (unsigned index = 0; index < batch; ++index) use_one();
        finish();
    }
    state.SetItemsProcessed(state.iterations() * batch);
    if (work.queue.download(work.counter).get().front() != state.iterations() * batch + 1)
        throw std::runtime_error("wrong result");
}

void temporaries_fresh(benchmark::State& state, std::size_t count) {
    scratch_workload work;
    work.prepare_raw();
    const auto use_one = [&] { work.launch_raw(create_raw_buffer(count * sizeof(unsigned)).get(), count); };
    measure_temporaries(state, work, count, use_one, [&] { require_success(clFinish(work.raw_queue)); });
}

void temporaries_reused(benchmark::State& state, std::size_t count) {
    scratch_workload work;
    work.prepare_raw();
    const auto kept = create_raw_buffer(count * sizeof(unsigned));
    const auto use_one = [&] { work.launch_raw(kept.get(), count); };
    measure_temporaries(state, work, count, use_one, [&] { require_success(clFinish(work.raw_queue)); });
}

void temporaries_cleat(benchmark::State& state, std::size_t count) {
    const scratch_workload work;
    const auto use_one = [&] {
        work.queue.run(work.scribble, count, work.queue.alloc<unsigned>(count), work.counter);
    };
    measure_temporaries(state, work, count, use_one, [&] { work.queue.finish(); });
}

constexpr std::size_t per_mib = (1 << 20) / sizeof(unsigned);

}  // namespace

BENCHMARK_CAPTURE(temporaries_fresh, small, per_mib)->Name("temporaries/fresh/1MiB")->UseRealTime();
BENCHMARK_CAPTURE(temporaries_reused, small, per_mib)->Name("temporaries/reused/1MiB")->UseRealTime();
BENCHMARK_CAPTURE(temporaries_cleat, small, per_mib)->Name("temporaries/cleat/1MiB")->UseRealTime();
BENCHMARK_CAPTURE(temporaries_fresh, large, 64 * per_mib)->Name("temporaries/fresh/64MiB")->UseRealTime();
BENCHMARK_CAPTURE(temporaries_reused, large, 64 * per_mib)->Name("temporaries/reused/64MiB")->UseRealTime();
BENCHMARK_CAPTURE(temporaries_cleat, large, 64 * per_mib)->Name("temporaries/cleat/64MiB")->UseRealTime();
