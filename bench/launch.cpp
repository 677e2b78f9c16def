// Two kernels in a loop, each with an argument that changes every time.
#include "workload.hpp"

namespace {

void launch_raw(benchmark::State& state) {
    const workload work;
    const raw_workload raw{work};
    const auto round = [&](unsigned amount) {
        raw.launch(raw.add, amount);
        raw.launch(raw.add_twice, amount);
    };
    measure_launches(state, work, round, [&] { require_success(clFinish(raw.queue)); });
}

void launch_cleat(benchmark::State& state) {
    const workload work;
    const auto round = [&](unsigned amount) {
        work.queue.run(work.add, workload::size, work.counter, amount);
        work.queue.run(work.add_twice, workload::size, work.counter, amount);
    };
    measure_launches(state, work, round, [&] { work.queue.finish(); });
}

}  // namespace

BENCHMARK(launch_raw)->Name("launch/raw")->UseRealTime();
BENCHMARK(launch_cleat)->Name("launch/cleat")->UseRealTime();
