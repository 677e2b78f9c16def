// A stencil on two devices. The grid is on them before the clock starts, and stays there.
#include "stencil.hpp"

#include <cstdio>

namespace {

struct stencil_device {
    explicit stencil_device(const cleat::device& device) : ctx(device) {}

    cleat::context ctx;
    cleat::queue queue{ctx}, for_raw{ctx};
    cleat::program program = ctx.build(stencil_problem::source);
    using kernel = cleat::kernel<cleat::in<cl_uint>, cleat::out<cl_uint>, cl_uint>;
    kernel diffuse = program.kernel<cleat::in<cl_uint>, cleat::out<cl_uint>, cl_uint>("diffuse");
    kernel raw_diffuse = program.kernel<cleat::in<cl_uint>, cleat::out<cl_uint>, cl_uint>("diffuse");

    void run(const auto& from, const auto& to, std::size_t width) const {
        queue.run(diffuse, cleat::range{{width, to.size() / width}, {stencil_problem::group[0], 1}}, from, to,
                  0);
    }
};

using stencil_devices = std::array<stencil_device, 2>;

/// The bands are cut to the devices' speeds, and the expected result is that of the first device alone.
stencil_problem make_problem(const stencil_devices& devices, std::size_t width) {
    stencil_problem problem{width};
    problem.start.resize(width * (width + 2));
    for (std::size_t index = 0; index < problem.start.size(); ++index)
        problem.start[index] = index * index % 65521;

    std::array<seconds, 2> step_time{};
    for (const std::size_t index : {0, 1}) {
        const stencil_device& device = devices[index];
        auto now = device.queue.upload(problem.start), next = device.queue.upload(problem.start);
        const auto time_steps = [&](std::size_t steps) {
            return time_of([&] {
                for (std::size_t step = 0; step < steps; ++step, std::swap(now, next))
                    device.run(now, next.slice(width, width * width), width);
                device.queue.finish();
            });
        };
        time_steps(2);
        step_time[index] = time_steps(18);
        if (index > 0) continue;
        time_steps(stencil_problem::steps - 20);
        problem.expected = device.queue.download(now).get();
    }
    const double share = step_time[1] / (step_time[0] + step_time[1]);
    problem.rows[0] =
        std::clamp<std::size_t>(static_cast<std::size_t>(share * static_cast<double>(width)), 8, width - 8);
    problem.rows[1] = width - problem.rows[0];
    std::fprintf(stderr, "stencil: %zu and %zu rows of %zu\n", problem.rows[0], problem.rows[1], width);
    return problem;
}

seconds stencil_on_arrays(const stencil_devices& devices, const stencil_problem& problem) {
    const std::size_t width = problem.width;
    cleat::array<cl_uint> now{problem.start.size()}, next{problem.start.size()};
    const auto finish = [&] {
        for (const stencil_device& device : devices) device.queue.finish();
    };
    for (const std::size_t band : {0, 1}) {
        const std::size_t first = problem.offset_of(band);
        for (const auto& grid : {now, next})
            devices[band].queue.write(grid, std::span{problem.start}.subspan(first, problem.size_of(band)),
                                      first);
    }
    finish();

    const seconds time = time_of([&] {
        for (std::size_t step = 0; step < stencil_problem::steps; ++step, std::swap(now, next)) {
            for (const std::size_t band : {0, 1}) {
                const std::size_t first = problem.offset_of(band);
                devices[band].run(now.slice(first, problem.size_of(band)),
                                  next.slice(first + width, problem.rows[band] * width), width);
            }
        }
        finish();
    });
    require_right(now.download().get() == problem.expected);
    return time;
}

/// Each device has one queue, and the halos pass through pinned memory. Nothing blocks but the wait for a
/// halo.
seconds stencil_on_c_api(const stencil_devices& devices, const stencil_problem& problem) {
    struct band_state {
        cl_command_queue queue;
        cl_kernel diffuse;
        cleat::buffer<cl_uint> now, next;
        cl_event edge_read = nullptr;
    };
    std::vector<band_state> bands;
    for (const std::size_t band : {0, 1}) {
        const stencil_device& device = devices[band];
        const auto values = std::span{problem.start}.subspan(problem.offset_of(band), problem.size_of(band));
        bands.push_back({device.for_raw.native(), device.raw_diffuse.native(), device.queue.upload(values),
                         device.queue.upload(values)});
        device.queue.finish();
    }
    // Two for each band, since one may still be on its way when the next is read.
    cleat::host_array<cl_uint> edges{devices[0].ctx, 4 * problem.width};

    const seconds time = time_of([&] {
        for (std::size_t step = 0; step < stencil_problem::steps; ++step) {
            const auto edge = [&](std::size_t band) {
                return &edges[((step % 2 * 2) + band) * problem.width];
            };
            for (const std::size_t band : {0, 1}) {
                auto& [queue, diffuse, now, next, edge_read] = bands[band];
                problem.launch(queue, diffuse, band, now.native(), next.native());
                std::swap(now, next);
                require_success(clEnqueueReadBuffer(queue, now.native(), CL_FALSE, problem.edge_of(band),
                                                    problem.row_bytes(), edge(band), 0, nullptr, &edge_read));
                require_success(clFlush(queue));
            }
            for (const std::size_t band : {0, 1}) {
                wait_and_release(bands[1 - band].edge_read);
                require_success(clEnqueueWriteBuffer(bands[band].queue, bands[band].now.native(), CL_FALSE,
                                                     problem.halo_of(band), problem.row_bytes(),
                                                     edge(1 - band), 0, nullptr, nullptr));
            }
        }
        for (const stencil_device& device : devices) device.for_raw.finish();
    });
    for (const std::size_t band : {0, 1})
        problem.check_band(band, devices[band].queue.download(bands[band].now).get().data());
    return time;
}

void compare_stencil(const settings& given, const std::string& name, std::size_t width, bool with_starpu) {
    const stencil_devices devices{stencil_device{given.devices[0]}, stencil_device{given.devices[1]}};
    const stencil_problem problem = make_problem(devices, width);
    compare(given, name, {"cleat", [&] { return stencil_on_arrays(devices, problem); }},
            {{"the C API", {{"C API", [&] { return stencil_on_c_api(devices, problem); }}}},
             {"StarPU", with_starpu ? stencils_on_starpu(given, problem) : std::vector<variant>{}}});
}

}  // namespace

#ifndef CLEAT_HAVE_STARPU
std::vector<variant> stencils_on_starpu(const settings& /*given*/, const stencil_problem& /*problem*/) {
    return {};
}
#endif

void compare_stencils(const settings& given) {
    compare_stencil(given, "stencil", given.has_gpu() ? 16384 : 4096, false);
}

void compare_short_stencils(const settings& given) {
    compare_stencil(given, "stencil, short steps", given.has_gpu() ? 8192 : 2048, true);
}
