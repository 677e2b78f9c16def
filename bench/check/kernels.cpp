// Typical kernels, to run with and without the checker.
//   cleat-check-kernels SCALE [LAUNCHES]
// For each kernel, prints the seconds of a launch after 20 of them, and a hash of the result. The last line
// has the seconds of the build and all first launches. A SCALE of 2 suits a CPU, and 32 a large GPU.
#include <chrono>
#include <cstdio>
#include <random>
#include <string_view>

#include "device.hpp"

namespace {

constexpr char source[] =
#include "kernels.inc"
    ;

/// The kernel's arguments are its output, its inputs, and `n` unless that is 0.
struct Job {
    const char* name;
    std::size_t output_length;
    cl_uint inputs;
    std::size_t input_length;
    std::size_t n;
    std::array<std::size_t, 2> range, group;
};

double seconds_of(const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Returns the seconds of the first launch.
double run(const Device& device, cl_program program, const Job& job, int launches) {
    cl_command_queue queue = clCreateCommandQueue(device.context, device.id, 0, nullptr);
    cl_kernel kernel = clCreateKernel(program, job.name, nullptr);
    std::vector<float> output(job.output_length);
    std::vector<cl_mem> buffers;
    const auto add_buffer = [&](std::vector<float>& values) {
        cl_mem buffer = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float),
                                       values.data(), nullptr);
        ok(clSetKernelArg(kernel, buffers.size(), sizeof(cl_mem), &buffer));
        buffers.push_back(buffer);
    };
    add_buffer(output);
    std::minstd_rand random{job.inputs};
    for (cl_uint input = 0; input < job.inputs; ++input) {
        std::vector<float> values(job.input_length);
        for (float& value : values) value = static_cast<float>(random() % 256);
        add_buffer(values);
    }
    const auto n = static_cast<cl_int>(job.n);
    if (n != 0) ok(clSetKernelArg(kernel, buffers.size(), sizeof n, &n));

    const auto launch = [&](int times) {
        return seconds_of([&] {
            for (int time = 0; time < times; ++time)
                ok(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, job.range.data(), job.group.data(), 0,
                                          nullptr, nullptr));
            ok(clFinish(queue));
        });
    };
    const double first = launch(1);
    launch(std::min(launches, 19));
    const double each = launch(launches) / launches;
    const std::size_t bytes = output.size() * sizeof(float);
    ok(clEnqueueReadBuffer(queue, buffers.front(), CL_TRUE, 0, bytes, output.data(), 0, nullptr, nullptr));
    std::printf("%s %.9f %zx\n", job.name, each,
                std::hash<std::string_view>{}({reinterpret_cast<const char*>(output.data()), bytes}));

    for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    return first;
}

}  // namespace

int main(int argc, char** argv) {
    const double scale = argc > 1 ? std::atof(argv[1]) : 0;
    const int launches = argc > 2 ? std::atoi(argv[2]) : 30;
    if (scale < 0.25 || scale > 128 || launches < 1) {
        std::fputs("usage: cleat-check-kernels SCALE [LAUNCHES], with a SCALE from 0.25 to 128\n", stderr);
        return 2;
    }
    const std::size_t side = (static_cast<std::size_t>(256 * scale) + 63) / 64 * 64;
    const std::size_t order = (static_cast<std::size_t>(64 * scale) + 63) / 64 * 64;
    const std::size_t cells = side * side;
    const std::size_t entries = order * order;

    const Device device;
    const char* text = source;
    cl_program program = clCreateProgramWithSource(device.context, 1, &text, nullptr, nullptr);
    double start = seconds_of([&] { ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr)); });
    for (const Job& job : {Job{"saxpy", cells, 1, cells, 0, {cells, 1}, {256, 1}},
                           Job{"matmul", entries, 2, entries, order, {order, order}, {16, 16}},
                           Job{"matmul_reg", entries, 2, entries, order, {order / 4, order / 4}, {16, 16}},
                           Job{"stencil", cells, 1, cells, side, {side, side}, {32, 8}},
                           Job{"reduce", cells / 256, 1, cells, 0, {cells, 1}, {256, 1}},
                           Job{"histogram", 256, 1, cells, cells, {cells / 16, 1}, {256, 1}},
                           Job{"gather", cells, 1, cells, cells, {cells, 1}, {256, 1}}}) {
        start += run(device, program, job, launches);
    }
    std::printf("start %.9f 0\n", start);
    clReleaseProgram(program);
}
