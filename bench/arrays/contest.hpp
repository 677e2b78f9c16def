// What the benchmarks of arrays share: two devices, raw objects for the C API, and a way to compare.
#pragma once

#include <cleat/scheduler.hpp>

#include <algorithm>
#include <chrono>

using seconds = double;

struct settings {
    std::array<cleat::device, 2> devices;
    std::size_t rounds;

    bool has_gpu() const { return devices[0].type() != cleat::device_type::cpu; }
};

/// One way to do some work. It checks its result, and returns the time of the work alone.
struct variant {
    std::string name;
    std::function<seconds()> run;
};

/// Variants that count as one, by whichever has the least median.
struct rival {
    std::string name;
    std::vector<variant> variants;
};

/// Runs all in turn, once to warm up and then for each round. Prints cleat's time over each rival's for every
/// round, and the median times on stderr.
void compare(const settings& given, const std::string& work, const variant& ours,
             const std::vector<rival>& rivals);

seconds time_of(const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<seconds>{std::chrono::steady_clock::now() - start}.count();
}

inline void require_success(cl_int status) {
    if (status != CL_SUCCESS) throw std::runtime_error(cleat::status_name(status));
}

inline void require_right(bool is_right) {
    if (!is_right) throw std::runtime_error("wrong result");
}

inline cleat::owned<cl_mem> raw_buffer(const cleat::context& ctx, std::size_t bytes) {
    cl_int status = CL_SUCCESS;
    cl_mem made = clCreateBuffer(ctx.native(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    require_success(status);
    return cleat::adopt(made);
}

template <class... Arguments>
void set_arguments(cl_kernel kernel, const Arguments&... arguments) {
    cl_uint index = 0;
    (require_success(clSetKernelArg(kernel, index++, sizeof arguments, &arguments)), ...);
}

inline void wait_and_release(cl_event event) {
    require_success(clWaitForEvents(1, &event));
    clReleaseEvent(event);
}

void compare_launches(const settings&);
void compare_stencils(const settings&);
void compare_short_stencils(const settings&);
void compare_products(const settings&);
void compare_products_under_budget(const settings&);
void compare_copies(const settings&);
