#include "workload.hpp"

#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

namespace {

// Through KernelFunctor, its form in which arguments travel with the launch.
void launch_opencl_hpp(benchmark::State& state) {
    const workload work;
    cl::CommandQueue queue{work.queue.native(), true};
    const cl::Buffer counter{work.counter.native(), true};
    cl::KernelFunctor<const cl::Buffer&, unsigned> add{cl::Kernel{work.add.native(), true}};
    cl::KernelFunctor<const cl::Buffer&, unsigned> add_twice{cl::Kernel{work.add_twice.native(), true}};
    const cl::EnqueueArgs range{queue, cl::NDRange{workload::size}};
    const auto round = [&](unsigned amount) {
        add(range, counter, amount);
        add_twice(range, counter, amount);
    };
    measure_launches(state, work, round, [&] { require_success(queue.finish()); });
}

}  // namespace

BENCHMARK(launch_opencl_hpp)->Name("launch/opencl_hpp")->UseRealTime();
