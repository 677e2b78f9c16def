#include "workload.hpp"

#include <boost/compute/command_queue.hpp>

namespace {

void launch_boost_compute(benchmark::State& state) {
    const workload work;
    boost::compute::command_queue queue{work.queue.native()};
    boost::compute::kernel kernels[] = {boost::compute::kernel{work.add.native()},
                                        boost::compute::kernel{work.add_twice.native()}};
    for (auto& kernel : kernels) kernel.set_arg(0, work.counter.native());
    const auto round = [&](unsigned amount) {
        for (auto& kernel : kernels) {
            kernel.set_arg(1, amount);
            queue.enqueue_1d_range_kernel(kernel, 0, workload::size, 0);
        }
    };
    measure_launches(state, work, round, [&] { queue.finish(); });
}

}  // namespace

BENCHMARK(launch_boost_compute)->Name("launch/boost_compute")->UseRealTime();
