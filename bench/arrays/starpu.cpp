// The stencil and the product on StarPU, with the same kernels on the same two devices.
#include "product.hpp"
#include "stencil.hpp"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <starpu.h>

#include <cstdlib>

namespace {

/// StarPU with a worker for each device. Its threads spin, so it lasts for one run only.
class session {
public:
    session(const settings& given, const char* policy, const char* source,
            std::vector<const char*> kernel_names) {
        setenv("STARPU_OPENCL_ON_CPUS", "1", 0);
        setenv("STARPU_SILENT", "1", 0);
        // A bound worker would pass its one core on to the threads that a CPU's driver starts.
        setenv("STARPU_WORKERS_NOBIND", "1", 0);
        starpu_conf wanted;
        starpu_conf_init(&wanted);
        wanted.ncpus = 0;
        wanted.ncuda = 0;
        wanted.nopencl = 2;
        wanted.sched_policy_name = policy;
        if (starpu_init(&wanted) != 0) throw std::runtime_error("StarPU found no OpenCL device");

        require_success(starpu_opencl_load_opencl_from_string(source, &program_, nullptr));
        for (std::size_t index = 0; index < 2; ++index) {
            const int worker = starpu_worker_get_by_type(STARPU_OPENCL_WORKER, static_cast<int>(index));
            cl_device_id device = nullptr;
            if (worker >= 0) starpu_opencl_get_device(starpu_worker_get_devid(worker), &device);
            const auto found = std::ranges::find(given.devices, device, &cleat::device::native);
            if (found == given.devices.end()) throw std::runtime_error("StarPU chose other devices");
            workers[found - given.devices.begin()] = worker;
            for (const char* name : kernel_names) {
                cl_command_queue queue = nullptr;
                require_success(starpu_opencl_load_kernel(&kernels_[worker].emplace_back(), &queue, &program_,
                                                          name, starpu_worker_get_devid(worker)));
            }
        }
        current = this;
    }

    ~session() {
        for (const auto& some : kernels_) std::ranges::for_each(some, starpu_opencl_release_kernel);
        starpu_opencl_unload_opencl(&program_);
        starpu_shutdown();
    }
    session(const session&) = delete;
    session& operator=(const session&) = delete;

    /// For the calling worker. They are made once and not for each task, as a careful programmer would.
    static cl_kernel kernel(std::size_t index) { return current->kernels_[starpu_worker_get_id()][index]; }
    static cl_command_queue queue() {
        cl_command_queue own = nullptr;
        starpu_opencl_get_current_queue(&own);
        return own;
    }

    std::array<int, 2> workers{};

private:
    static inline session* current = nullptr;
    starpu_opencl_program program_{};
    std::array<std::vector<cl_kernel>, 2> kernels_;
};

/// StarPU polls for an asynchronous task's end, which takes a core from a CPU device. So both ways are tried.
bool is_asynchronous = false;

void end_task() { require_success(is_asynchronous ? clFlush(session::queue()) : clFinish(session::queue())); }

starpu_codelet make_codelet(starpu_opencl_func_t function,
                            std::initializer_list<starpu_data_access_mode> modes) {
    starpu_codelet codelet;
    starpu_codelet_init(&codelet);
    codelet.opencl_funcs[0] = function;
    codelet.opencl_flags[0] = is_asynchronous ? STARPU_OPENCL_ASYNC : 0;
    codelet.nbuffers = static_cast<int>(modes.size());
    std::ranges::copy(modes, codelet.modes);
    return codelet;
}

template <class T>
starpu_data_handle_t register_data(const T* values, std::size_t count) {
    starpu_data_handle_t handle = nullptr;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(values), count,
                                sizeof(T));
    return handle;
}

cl_mem memory_of(void* buffer) { return reinterpret_cast<cl_mem>(STARPU_VECTOR_GET_DEV_HANDLE(buffer)); }

/// As the other variants have it. StarPU itself pins only for CUDA.
template <class T>
cleat::host_array<T> pinned_copy(const cleat::context& ctx, std::span<const T> values) {
    cleat::host_array<T> copy{ctx, values.size()};
    std::ranges::copy(values, copy.begin());
    return copy;
}

std::vector<variant> both_ways(const std::function<seconds()>& run) {
    const auto way = [run](bool asynchronous) {
        return [run, asynchronous] {
            is_asynchronous = asynchronous;
            return run();
        };
    };
    return {{"StarPU, asynchronous tasks", way(true)}, {"StarPU, synchronous tasks", way(false)}};
}

struct band_task {
    const stencil_problem* problem;
    std::size_t band;
};

/// It gets the band and the next one, the neighbour's edge, and room for its own.
void diffuse_band(void* buffers[], void* argument) {
    const auto& [problem, band] = *static_cast<const band_task*>(argument);
    cl_command_queue queue = session::queue();
    cl_mem now = memory_of(buffers[0]), next = memory_of(buffers[1]);
    require_success(clEnqueueCopyBuffer(queue, memory_of(buffers[2]), now, 0, problem->halo_of(band),
                                        problem->row_bytes(), 0, nullptr, nullptr));
    problem->launch(queue, session::kernel(0), band, now, next);
    require_success(clEnqueueCopyBuffer(queue, next, memory_of(buffers[3]), problem->edge_of(band), 0,
                                        problem->row_bytes(), 0, nullptr, nullptr));
    end_task();
}

seconds run_stencil(const settings& given, const stencil_problem& problem) {
    const session starpu{given, "lws", stencil_problem::source, {"diffuse"}};
    starpu_codelet codelet = make_codelet(diffuse_band, {STARPU_RW, STARPU_RW, STARPU_R, STARPU_W});
    std::array tasks{band_task{&problem, 0}, band_task{&problem, 1}};
    // By the step's parity, and then by band.
    std::vector<cl_uint> values[2][2], edge_values[2][2];
    starpu_data_handle_t bands[2][2], edges[2][2];
    for (std::size_t index = 0; index < 4; ++index) {
        const std::size_t parity = index / 2, band = index % 2;
        const cl_uint* const first = &problem.start[problem.offset_of(band)];
        const cl_uint* const edge = first + (problem.edge_of(band) / sizeof(cl_uint));
        values[parity][band].assign(first, first + problem.size_of(band));
        edge_values[parity][band].assign(edge, edge + problem.width);
        bands[parity][band] = register_data(values[parity][band].data(), problem.size_of(band));
        edges[parity][band] = register_data(edge_values[parity][band].data(), problem.width);
        starpu_data_fetch_on_node(bands[parity][band], starpu_worker_get_memory_node(starpu.workers[band]),
                                  0);
    }

    const seconds time = time_of([&] {
        for (std::size_t step = 0; step < stencil_problem::steps; ++step) {
            const std::size_t now = step % 2, next = 1 - now;
            for (const std::size_t band : {0, 1}) {
                require_success(starpu_task_insert(
                    &codelet, STARPU_RW, bands[now][band], STARPU_RW, bands[next][band], STARPU_R,
                    edges[now][1 - band], STARPU_W, edges[next][band], STARPU_CL_ARGS_NFREE, &tasks[band],
                    sizeof(band_task), STARPU_EXECUTE_ON_WORKER, starpu.workers[band], 0));
            }
        }
        starpu_task_wait_for_all();
    });
    for (std::size_t index = 0; index < 4; ++index) {
        starpu_data_unregister(bands[index / 2][index % 2]);
        starpu_data_unregister(edges[index / 2][index % 2]);
    }
    for (const std::size_t band : {0, 1})
        problem.check_band(band, values[stencil_problem::steps % 2][band].data());
    return time;
}

template <std::size_t Kernel>
void multiply_tiles(void* buffers[], void* problem) {
    static_cast<const product_problem*>(problem)->launch(
        session::queue(), session::kernel(Kernel),
        {memory_of(buffers[0]), memory_of(buffers[1]), memory_of(buffers[2])});
    end_task();
}

/// The models of the tasks' times are calibrated by the warm-up, and kept in STARPU_HOME.
seconds run_product(const settings& given, const product_problem& problem) {
    constexpr std::size_t tiles = product_problem::tiles;
    starpu_perfmodel models[2]{};
    const session starpu{given, "dmda", product_problem::source, {"first", "later"}};
    starpu_codelet codelets[] = {make_codelet(multiply_tiles<0>, {STARPU_R, STARPU_R, STARPU_W}),
                                 make_codelet(multiply_tiles<1>, {STARPU_R, STARPU_R, STARPU_RW})};
    const char* const names[2][2] = {{"cleat_first", "cleat_later"},
                                     {"cleat_first_async", "cleat_later_async"}};
    for (const std::size_t index : {0, 1}) {
        models[index].type = STARPU_HISTORY_BASED;
        models[index].symbol = names[is_asynchronous ? 1 : 0][index];
        codelets[index].model = &models[index];
    }

    cl_context raw = nullptr;
    starpu_opencl_get_context(starpu_worker_get_devid(starpu.workers[0]), &raw);
    const cleat::context ctx{cleat::retain(raw)};
    std::array host{pinned_copy<float>(ctx, problem.a), pinned_copy<float>(ctx, problem.b),
                    pinned_copy<float>(ctx, problem.a)};
    std::array<std::vector<starpu_data_handle_t>, 3> handles;
    for (std::size_t index = 0; index < 3 * tiles * tiles; ++index) {
        handles[index % 3].push_back(
            register_data(&host[index % 3][index / 3 * problem.tile_size()], problem.tile_size()));
    }

    const seconds time = time_of([&] {
        for (std::size_t tile = 0; tile < tiles * tiles; ++tile) {
            for (std::size_t k = 0; k < tiles; ++k) {
                require_success(starpu_task_insert(
                    &codelets[k == 0 ? 0 : 1], STARPU_R, handles[0][(tile / tiles * tiles) + k], STARPU_R,
                    handles[1][(tile % tiles * tiles) + k], k == 0 ? STARPU_W : STARPU_RW, handles[2][tile],
                    STARPU_CL_ARGS_NFREE, &problem, sizeof problem, 0));
            }
        }
        for (starpu_data_handle_t tile : handles[2]) starpu_data_acquire(tile, STARPU_R);
    });
    problem.check(host[2].data());
    std::ranges::for_each(handles[2], starpu_data_release);
    for (const auto& matrix : handles) std::ranges::for_each(matrix, starpu_data_unregister);
    return time;
}

}  // namespace

std::vector<variant> stencils_on_starpu(const settings& given, const stencil_problem& problem) {
    return both_ways([&] { return run_stencil(given, problem); });
}

std::vector<variant> products_on_starpu(const settings& given, const product_problem& problem) {
    return both_ways([&] { return run_product(given, problem); });
}
