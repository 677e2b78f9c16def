#include "workload.hpp"

#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

namespace {

// Not through KernelFunctor, which sets every argument and makes an event for each launch.
void launch_opencl_hpp(benchmark::State& state) {
    const workload work;
    const cl::CommandQueue queue{work.queue.native(), true};
    const cl::Buffer counter{work.counter.native(), true};
    cl::Kernel kernels[] = {cl::Kernel{work.add.native(), true}, cl::Kernel{work.add_twice.native(), true}};
    for (auto& kernel : kernels) require_success(kernel.setArg(0, counter));
    const auto round = [&](unsigned amount) {
        for (auto& kernel : kernels) {
            require_success(kernel.setArg(1, amount));
            require_success(queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange{workload::size}));
        }
    };
    measure_launches(state, work, round, [&] { require_success(queue.finish()); });
}

}  // namespace

BENCHMARK(launch_opencl_hpp)->Name("launch/opencl_hpp")->UseRealTime();
