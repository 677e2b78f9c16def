// What the scenarios of `cleat mend` share. Each says what must be repaired or left, as "repaired[race]" or
// "left[race]", and must exit with 0.
#pragma once

#include <algorithm>

#include "scenarios/scenario.hpp"

inline cl_kernel kernel_from(World& w, const char* source, const std::vector<cl_mem>& arguments) {
    cl_program program = w.new_program(source);
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "run", nullptr);
    ok(clReleaseProgram(program));
    for (cl_uint i = 0; i < arguments.size(); ++i)
        ok(clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]));
    w.at_end([kernel] { clReleaseKernel(kernel); });
    return kernel;
}

/// Rusticl ends a loop after 65,535 rounds.
inline constexpr int slow_steps = 50'000;

/// Adds `slow_steps` to the first 64 elements, which takes long enough for the host to get ahead.
inline cl_kernel slow_kernel(World& w, cl_mem buffer) {
    return kernel_from(w, R"(kernel void run(global volatile int* data) {
        for (int i = 0; i < 50000; ++i) data[get_global_id(0)] += 1;
    })",
                       {buffer});
}

template <class T, class Query, class... Key>
T answer_to(Query query, Key... key) {
    T value{};
    ok(query(key..., sizeof value, &value, nullptr));
    return value;
}
