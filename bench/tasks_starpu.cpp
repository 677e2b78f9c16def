#include "workload.hpp"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <starpu.h>

#include <cstdlib>

namespace {

/// StarPU with one OpenCL worker. Its threads spin, so it lasts for one benchmark only.
struct starpu_session {
    starpu_session() {
        const bool on_cpu = bench_context.device().type() == cleat::device_type::cpu;
        setenv("STARPU_OPENCL_ONLY_ON_CPUS", on_cpu ? "1" : "0", 1);
        setenv("STARPU_SILENT", "1", 1);
        starpu_conf settings;
        starpu_conf_init(&settings);
        settings.ncpus = 0;
        settings.ncuda = 0;
        settings.nopencl = 1;
        if (starpu_init(&settings) != 0) throw std::runtime_error("StarPU found no OpenCL device");
    }
    ~starpu_session() { starpu_shutdown(); }
};

// Made once and not for each task, as a careful programmer would.
cl_kernel starpu_add = nullptr;
cl_command_queue starpu_queue = nullptr;

void add_one(void* buffers[], void* /*arguments*/) {
    auto* counter = reinterpret_cast<cl_mem>(STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]));
    starpu_opencl_get_current_queue(&starpu_queue);
    require_success(clSetKernelArg(starpu_add, 0, sizeof counter, &counter));
    require_success(clEnqueueNDRangeKernel(starpu_queue, starpu_add, 1, nullptr, &workload::size, nullptr, 0,
                                           nullptr, nullptr));
}

void tasks_starpu(benchmark::State& state) {
    const starpu_session session;
    cl_device_id device = nullptr;
    starpu_opencl_get_device(0, &device);
    if (device != bench_context.device().native()) return state.SkipWithError("StarPU chose another device");

    starpu_opencl_program program;
    require_success(starpu_opencl_load_opencl_from_string(workload::source, &program, nullptr));
    require_success(starpu_opencl_load_kernel(&starpu_add, &starpu_queue, &program, "add", 0));
    const unsigned amount = 1;
    require_success(clSetKernelArg(starpu_add, 1, sizeof amount, &amount));

    starpu_codelet codelet;
    starpu_codelet_init(&codelet);
    codelet.opencl_funcs[0] = add_one;
    codelet.opencl_flags[0] = STARPU_OPENCL_ASYNC;
    codelet.nbuffers = 1;
    codelet.modes[0] = STARPU_RW;

    std::vector counter(workload::size, 0U);
    starpu_data_handle_t data = nullptr;
    starpu_vector_data_register(&data, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(counter.data()),
                                counter.size(), sizeof(unsigned));
    const auto run_chain = [&](unsigned length) {
        for (unsigned task = 0; task < length; ++task)
            require_success(starpu_task_insert(&codelet, STARPU_RW, data, 0));
        starpu_task_wait_for_all();
    };
    run_chain(1);
    for (auto _ : state) run_chain(chained_tasks);
    state.SetItemsProcessed(state.iterations() * chained_tasks);

    starpu_data_unregister(data);
    starpu_opencl_release_kernel(starpu_add);
    starpu_opencl_unload_opencl(&program);
    const auto expected = static_cast<unsigned>(state.iterations() * chained_tasks + 1);
    if (counter != std::vector(workload::size, expected)) throw std::runtime_error("wrong result");
}

}  // namespace

BENCHMARK(tasks_starpu)->Name("tasks/starpu")->UseRealTime();
