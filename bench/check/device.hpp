#pragma once

#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <source_location>

inline void ok(cl_int code, std::source_location where = std::source_location::current()) {
    if (code == CL_SUCCESS) return;
    std::fprintf(stderr, "line %u: OpenCL error %d\n", where.line(), code);
    std::exit(3);
}

/// The first platform's first.
struct Device {
    Device() {
        cl_platform_id platform = nullptr;
        ok(clGetPlatformIDs(1, &platform, nullptr));
        ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr));
        ok(clGetDeviceInfo(id, CL_DEVICE_NAME, name.size(), name.data(), nullptr));
        context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
        const char* source = "kernel void bump(global int* data) { data[get_global_id(0)] += 1; }";
        program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
        ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    }
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device() {
        clReleaseProgram(program);
        clReleaseContext(context);
    }

    cl_device_id id = nullptr;
    std::array<char, 256> name{};
    cl_context context = nullptr;
    cl_program program = nullptr;
};
