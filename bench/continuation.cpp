// A stream of launches, each with its own continuation.
#include "workload.hpp"

namespace {

void measure_continuations(benchmark::State& state, const workload& work, auto launch, auto end_batch) {
    constexpr unsigned batch = 1000;
    // Static, because the last callback may still be inside count() when the wait ends.
    static tally ended;
    static unsigned all_time = 0;
    for (auto _ : state) {
        ended.expect(all_time += batch);
        for (unsigned index = 0; index < batch; ++index) launch(ended);
        end_batch();
        ended.wait();
    }
    state.SetItemsProcessed(state.iterations() * batch);
    work.expect_count(state.iterations() * batch);
}

void continuation_raw(benchmark::State& state) {
    const workload work;
    const raw_workload raw{work};
    const auto launch = [&](tally& ended) {
        cl_event event = nullptr;
        raw.launch(raw.add, 1, &event);
        require_success(clSetEventCallback(event, CL_COMPLETE, tally::on_complete, &ended));
        clReleaseEvent(event);
    };
    measure_continuations(state, work, launch, [&] { require_success(clFlush(raw.queue)); });
}

void continuation_cleat(benchmark::State& state) {
    const workload work;
    const auto launch = [&](tally& ended) {
        work.queue.submit(work.add, workload::size, work.counter, 1U).then([&ended] { ended.count(); });
    };
    measure_continuations(state, work, launch, [] {});
}

}  // namespace

BENCHMARK(continuation_raw)->Name("continuation/raw")->UseRealTime();
BENCHMARK(continuation_cleat)->Name("continuation/cleat")->UseRealTime();
