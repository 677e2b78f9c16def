// A stencil on two devices. The grid is on them before the clock starts, and stays there.
// It is run in two ways: with one launch for each band, and with the edge row first, so that the halo
// exchange overlaps the rest of the band.
#include "stencil.hpp"

#include <cstdio>

namespace {

struct stencil_device {
    explicit stencil_device(const cleat::device& device) : ctx(device) {}

    cleat::context ctx;
    cleat::queue queue{ctx}, for_raw{ctx}, for_raw_halos{ctx};
    cleat::program program = ctx.build(stencil_problem::source);
    using kernel = cleat::kernel<cleat::in<cl_uint>, cleat::out<cl_uint>, cl_uint, cl_uint>;
    kernel diffuse = program.kernel<cleat::in<cl_uint>, cleat::out<cl_uint>, cl_uint, cl_uint>("diffuse");
    kernel raw_diffuse = program.kernel<cleat::in<cl_uint>, cleat::out<cl_uint>, cl_uint, cl_uint>("diffuse");

    void run(const auto& from, const auto& to, std::size_t width) const {
        queue.run(diffuse, cleat::range{{width, to.size() / width}, {stencil_problem::group[0], 1}}, from, to,
                  0, 0);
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

seconds stencil_on_arrays(const stencil_devices& devices, const stencil_problem& problem, bool edge_first) {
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
                const auto run = [&](cleat::interval rows) {
                    const std::size_t first = problem.offset_of(band) + (rows.begin * width);
                    devices[band].run(now.slice(first - width, (rows.size() + 2) * width),
                                      next.slice(first, rows.size() * width), width);
                };
                if (edge_first) run(problem.edge_row(band));
                run(edge_first ? problem.inner_rows(band) : problem.own_rows(band));
            }
        }
        finish();
    });
    require_right(now.download().get() == problem.expected);
    return time;
}

/// The halos pass through pinned memory, and nothing blocks but the wait for one. With the edge first, they
/// have a queue of their own.
seconds stencil_on_c_api(const stencil_devices& devices, const stencil_problem& problem, bool edge_first) {
    struct band_state {
        cl_command_queue queue, halo_queue;
        cl_kernel diffuse;
        cleat::buffer<cl_uint> now, next;
        cl_event edge_read = nullptr, halo_written = nullptr;
    };
    std::vector<band_state> bands;
    for (const std::size_t band : {0, 1}) {
        const stencil_device& device = devices[band];
        const auto values = std::span{problem.start}.subspan(problem.offset_of(band), problem.size_of(band));
        bands.push_back(
            {device.for_raw.native(), (edge_first ? device.for_raw_halos : device.for_raw).native(),
             device.raw_diffuse.native(), device.queue.upload(values), device.queue.upload(values)});
        device.queue.finish();
    }
    // Two for each band, since one may still be on its way when the next is read.
    cleat::host_array<cl_uint> edges{devices[0].ctx, 4 * problem.width};

    const auto compute = [&](std::size_t band, cl_uint* edge) {
        auto& [queue, halo_queue, diffuse, now, next, edge_read, halo_written] = bands[band];
        cl_event edge_made = nullptr;
        if (edge_first) {
            const auto halo = cleat::adopt(std::exchange(halo_written, nullptr));
            problem.launch(queue, diffuse, problem.edge_row(band), now.native(), next.native(), halo.get(),
                           &edge_made);
        } else {
            problem.launch(queue, diffuse, problem.own_rows(band), now.native(), next.native());
        }
        require_success(clEnqueueReadBuffer(halo_queue, next.native(), CL_FALSE, problem.edge_of(band),
                                            problem.row_bytes(), edge, edge_made ? 1 : 0,
                                            edge_made ? &edge_made : nullptr, &edge_read));
        require_success(clFlush(halo_queue));
        if (edge_first) {
            problem.launch(queue, diffuse, problem.inner_rows(band), now.native(), next.native());
            require_success(clFlush(queue));
            clReleaseEvent(edge_made);
        }
        std::swap(now, next);
    };
    const auto receive = [&](std::size_t band, const cl_uint* edge) {
        band_state& own = bands[band];
        wait_and_release(bands[1 - band].edge_read);
        require_success(clEnqueueWriteBuffer(own.halo_queue, own.now.native(), CL_FALSE,
                                             problem.halo_of(band), problem.row_bytes(), edge, 0, nullptr,
                                             edge_first ? &own.halo_written : nullptr));
        if (edge_first) require_success(clFlush(own.halo_queue));
    };

    const seconds time = time_of([&] {
        for (std::size_t step = 0; step < stencil_problem::steps; ++step) {
            const auto edge = [&](std::size_t band) {
                return &edges[((step % 2 * 2) + band) * problem.width];
            };
            for (const std::size_t band : {0, 1}) compute(band, edge(band));
            for (const std::size_t band : {0, 1}) receive(band, edge(1 - band));
        }
        for (const stencil_device& device : devices) device.for_raw.finish();
    });
    for (const band_state& band : bands) {
        if (band.halo_written) wait_and_release(band.halo_written);
    }
    for (const std::size_t band : {0, 1})
        problem.check_band(band, devices[band].queue.download(bands[band].now).get().data());
    return time;
}

}  // namespace

#ifndef CLEAT_HAVE_STARPU
std::vector<variant> stencils_on_starpu(const settings& /*given*/, const stencil_problem& /*problem*/) {
    return {};
}
#endif

void compare_stencils(const settings& given) {
    const stencil_devices devices{stencil_device{given.devices[0]}, stencil_device{given.devices[1]}};
    const stencil_problem problem = make_problem(devices, given.has_gpu() ? 8192 : 2048);
    for (const bool edge_first : {false, true}) {
        compare(given, edge_first ? "stencil, edge first" : "stencil",
                {"cleat", [&] { return stencil_on_arrays(devices, problem, edge_first); }},
                {{"the C API", {{"C API", [&] { return stencil_on_c_api(devices, problem, edge_first); }}}},
                 {"StarPU", edge_first ? std::vector<variant>{} : stencils_on_starpu(given, problem)}});
    }
}
