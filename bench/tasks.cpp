// A chain of tasks, each of which updates what the one before it wrote. The order follows from the data.
#include "workload.hpp"

namespace {

void tasks_cleat(benchmark::State& state) {
    const workload work;
    for (auto _ : state) {
        for (unsigned task = 0; task < chained_tasks; ++task)
            work.queue.run(work.add, workload::size, work.counter, 1U);
        work.queue.finish();
    }
    state.SetItemsProcessed(state.iterations() * chained_tasks);
    work.expect_count(state.iterations() * chained_tasks);
}

}  // namespace

BENCHMARK(tasks_cleat)->Name("tasks/cleat")->UseRealTime();
