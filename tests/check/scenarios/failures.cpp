// failed-call.
#include <cstdint>

#include "scenarios/scenario.hpp"

namespace {

cl_int launch_in_groups(World& w, std::size_t items, std::size_t group) {
    return clEnqueueNDRangeKernel(w.q, w.bump, 1, nullptr, &items, &group, 0, nullptr, nullptr);
}

constexpr std::size_t impossible_group = 1 << 20;

}  // namespace

REPORTS(failed_call, creation_without_errcode_ret, "warning[failed-call]") {
    require(!clCreateKernel(w.program, "absent", nullptr));  // here
}

REPORTS(failed_call, build, "warning[failed-call]") {
    cl_program program = w.new_program("kernel void broken() { undeclared_name = 1; }");
    require(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_BUILD_PROGRAM_FAILURE);  // here
    ok(clReleaseProgram(program));
}

REPORTS(failed_call, null_handle, "warning[failed-call]") {
    require(clReleaseMemObject(nullptr) == CL_INVALID_MEM_OBJECT);  // here
}

REPORTS(failed_call, query_with_too_little_room, "warning[failed-call]") {
    char name[2];
    clGetDeviceInfo(w.device, CL_DEVICE_NAME, sizeof name, name, nullptr);  // here
}

REPORTS(failed_call, last_chunk_does_not_fit_the_group, "warning[failed-call]") {
    ok(launch_in_groups(w, 64, 32));
    require(launch_in_groups(w, 40, 32) == CL_INVALID_WORK_GROUP_SIZE);  // here
}

REPORTS(failed_call, failed_buffer_is_used_anyway, "warning[failed-call] warning[failed-call]") {
    cl_mem huge = clCreateBuffer(w.context, 0, SIZE_MAX / 2, nullptr, nullptr);  // here
    // Some drivers refuse only at the first use.
    needs(!huge);
    w.buffer();
    clRetainMemObject(huge);  // here
}

REPORTS(failed_call, missing_kernel_is_used_anyway, "warning[failed-call] warning[failed-call]") {
    cl_kernel absent = clCreateKernel(w.program, "absent", nullptr);  // here
    w.kernel("bump");
    clSetKernelArg(absent, 0, sizeof w.data, &w.data);  // here
}

SILENT(failed_call, optional_kernel_and_then_another) {
    require(!clCreateKernel(w.program, "bump_vectors", nullptr));
    w.kernel("bump");
}

SILENT(failed_call, probes) {
    cl_uint value = 0;
    clGetDeviceIDs(w.platform, CL_DEVICE_TYPE_ACCELERATOR, 0, nullptr, &value);
    require(clGetDeviceInfo(w.device, 0x7777, sizeof value, &value, nullptr) != CL_SUCCESS);
    require(!clGetExtensionFunctionAddressForPlatform(w.platform, "clAbsentEXT"));
    clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ACCELERATOR, nullptr, nullptr, nullptr);

    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);
    wait(*done);
    cl_ulong time = 0;
    require(clGetEventProfilingInfo(*done, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr) !=
            CL_SUCCESS);
}

SILENT(failed_call, work_group_sizes_tried_downwards_and_upwards) {
    require(launch_in_groups(w, 1024, impossible_group) != CL_SUCCESS);
    ok(launch_in_groups(w, 1024, 32));
    require(launch_in_groups(w, 1024, impossible_group) != CL_SUCCESS);
}

REPORTS(failed_call, one_launch_of_a_loop, "warning[failed-call]") {
    for (const std::size_t items : {64, 40, 64}) launch_in_groups(w, items, 32);  // here
}

SILENT(failed_call, tuner_pads_the_range_for_each_group_size) {
    for (const std::size_t group : {std::size_t{32}, std::size_t{64}, impossible_group})
        launch_in_groups(w, group, group);
}

SILENT(failed_call, variant_dropped_for_another_source) {
    for (const char* source : {"#error unsupported", "kernel void nothing() {}"}) {
        cl_program program = w.new_program(source);
        clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
        ok(clReleaseProgram(program));
    }
}

SILENT(failed_call, build_tried_with_other_options) {
    for (const char* options : {"", "-DVALUE=1"}) {
        cl_program program = w.new_program("kernel void tuned(global int* out) { *out = VALUE; }");
        require((clBuildProgram(program, 0, nullptr, options, nullptr, nullptr) != CL_SUCCESS) ==
                (*options == '\0'));
        ok(clReleaseProgram(program));
    }
}

SILENT(failed_call, stale_binary_and_then_source) {
    const unsigned char stale[64] = "not a binary";
    const unsigned char* binary = stale;
    const std::size_t size = sizeof stale;
    if (cl_program loaded =
            clCreateProgramWithBinary(w.context, 1, &w.device, &size, &binary, nullptr, nullptr)) {
        require(clBuildProgram(loaded, 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS);
        ok(clReleaseProgram(loaded));
    }
    cl_program program = w.new_program("kernel void nothing() {}");
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    ok(clReleaseProgram(program));
}

SILENT(failed_call, allocation_retried_smaller) {
    needs(!clCreateBuffer(w.context, 0, SIZE_MAX / 2, nullptr, nullptr));
    w.buffer();
}
