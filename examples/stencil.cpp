// Heat spreads over a plate whose rows are shared among all devices. Each device's input overlaps its
// neighbours' output by a row, and that is all that the halo exchange needs.
#include <cleat/cleat.hpp>

#include <cstdio>

namespace {

constexpr std::size_t width = 512, height = 512, steps = 200;

// In integers, so that all devices round alike. `from` has one more row above and below.
constexpr const char* source = R"(
    kernel void diffuse(global const uint* from, global uint* to) {
        const size_t width = get_global_size(0), x = get_global_id(0), y = get_global_id(1);
        global const uint* row = from + (y + 1) * width;
        const uint around = row[(x + 1) % width] + row[(x + width - 1) % width] +
                            (row - width)[x] + (row + width)[x];
        to[y * width + x] = (4 * row[x] + around) / 8;
    })";

using diffuse_kernel = cleat::kernel<cleat::in<cl_uint>, cleat::out<cl_uint>>;

struct band {
    cleat::context ctx;
    cleat::queue queue;
    diffuse_kernel diffuse;
    std::size_t first = 0, rows = 0;
};

std::vector<band> share_rows() {
    std::vector<band> bands;
    for (const cleat::device& device : cleat::all_devices()) {
        const cleat::context ctx{device};
        const cleat::program program = ctx.build(source);
        bands.push_back(
            {ctx, cleat::queue{ctx}, program.kernel<cleat::in<cl_uint>, cleat::out<cl_uint>>("diffuse")});
    }
    if (bands.empty()) throw std::runtime_error("no OpenCL device is installed");

    // The top and bottom rows keep their heat.
    for (std::size_t index = 0, first = 1; index < bands.size(); ++index) {
        band& one = bands[index];
        one.first = first;
        one.rows = (height - 1 - first) / (bands.size() - index);
        first += one.rows;
        std::printf("rows %zu to %zu on %s\n", one.first, first - 1, one.ctx.device().name().c_str());
    }
    return bands;
}

}  // namespace

int main() try {
    const std::vector<band> bands = share_rows();
    std::vector<cl_uint> heat(width * height);
    for (std::size_t index = 0; index < heat.size(); ++index) heat[index] = index * index % 65521 * 1000;
    cleat::array<cl_uint> now{heat}, next{heat};

    for (std::size_t step = 0; step < steps; ++step) {
        for (const auto& [ctx, queue, diffuse, first, rows] : bands) {
            queue.run(diffuse, {width, rows}, now.slice((first - 1) * width, (rows + 2) * width),
                      next.slice(first * width, rows * width));
        }
        std::swap(now, next);
    }

    const unsigned long long halos = now.statistics().bytes_to_host + next.statistics().bytes_to_host;
    std::printf("%llu bytes passed between devices in %zu steps\n", halos, steps);
    unsigned long long checksum = 0;
    for (const cl_uint value : now.download().get()) checksum = (checksum * 31) + value;
    std::printf("checksum %016llx\n", checksum);
    return 0;
} catch (const std::exception& problem) {
    std::fprintf(stderr, "example-stencil: %s\n", problem.what());
    return 1;
}
