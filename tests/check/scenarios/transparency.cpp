// A correct program cannot tell that it is checked. These also run without cleat, and must print the same.
#include <atomic>
#include <string>

#include "scenarios/scenario.hpp"

namespace {

std::string build_options(World& w, cl_program program) {
    std::size_t size = 0;
    ok(clGetProgramBuildInfo(program, w.device, CL_PROGRAM_BUILD_OPTIONS, 0, nullptr, &size));
    std::string options(size, '\0');
    ok(clGetProgramBuildInfo(program, w.device, CL_PROGRAM_BUILD_OPTIONS, size, options.data(), nullptr));
    return std::to_string(size) + " [" + options.substr(0, options.find('\0')) + "]";
}

cl_uint references_to(cl_program program) {
    cl_uint references = 0;
    ok(clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof references, &references, nullptr));
    return references;
}

void await_flag(const std::atomic<bool>& flag) {
    while (!flag) sleep_ms(1);
}

}  // namespace

SCENARIO(transparency, rebuild_after_releasing_the_kernels, "", "strict compare") {
    cl_program program = w.new_program("kernel void put(global int* out) { out[get_global_id(0)] = VALUE; }");
    for (const char* options : {"-DVALUE=1", "-DVALUE=2"}) {
        ok(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
        const cl_uint without_kernels = references_to(program);
        cl_kernel put = clCreateKernel(program, "put", nullptr);
        ok(clSetKernelArg(put, 0, sizeof w.data, &w.data));
        cl_event done = nullptr;
        launch(w.q, put, {}, &done);
        ok(clReleaseEvent(done));
        ok(clReleaseKernel(put));
        std::printf("%d\n", fetch(w.q, w.data));
        // A driver may need a moment to drop its own references.
        await([&] { return references_to(program) == without_kernels; });
    }
    ok(clReleaseProgram(program));
}

SCENARIO(transparency, destructor_callbacks_come_without_further_calls, "", "strict compare") {
    static std::atomic<bool> buffer_deleted;
    static std::atomic<bool> context_deleted;
    cl_context context = clCreateContext(nullptr, 1, &w.device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, w.device, 0, nullptr);
    cl_mem buffer = clCreateBuffer(context, 0, bytes, nullptr, nullptr);
    ok(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void*) { buffer_deleted = true; }, nullptr));
    ok(clSetContextDestructorCallback(context, [](cl_context, void*) { context_deleted = true; }, nullptr));
    cl_event done = nullptr;
    fill(queue, buffer, 0, bytes, {}, &done);
    wait(done);
    ok(clReleaseEvent(done));
    ok(clReleaseCommandQueue(queue));
    ok(clReleaseMemObject(buffer));
    await_flag(buffer_deleted);
    ok(clReleaseContext(context));
    await_flag(context_deleted);
    std::puts("deleted");
}

SCENARIO(transparency, kernel_without_parameters_builds, "", "compare") {
    cl_program program = w.new_program("kernel void nothing() {}");
    ok(clBuildProgram(program, 0, nullptr, "-DX=1", nullptr, nullptr));
    std::puts(build_options(w, program).c_str());
    ok(clReleaseProgram(program));
}

SCENARIO(transparency, build_options_and_argument_info, "", "strict compare") {
    for (const char* options : {static_cast<const char*>(nullptr), "", "-DX=1", "-cl-kernel-arg-info"}) {
        cl_program program = w.new_program("kernel void named(global int* out) {}");
        ok(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
        cl_kernel kernel = clCreateKernel(program, "named", nullptr);
        char name[16] = "";
        const cl_int code = clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof name, name, nullptr);
        std::printf("%s %d %s\n", build_options(w, program).c_str(), code, name);
        ok(clReleaseKernel(kernel));
        ok(clReleaseProgram(program));
    }
}

SCENARIO(transparency, held_callbacks_keep_their_order, "", "compare") {
    // Other drivers call back in no fixed order.
    needs(clGetExtensionFunctionAddressForPlatform(w.platform, "clSetContentSizeBufferPoCL") != nullptr);
    static std::string order;
    static std::atomic<int> called;
    cl_event gate = w.gate();
    ok(clEnqueueBarrierWithWaitList(w.q, 1, &gate, nullptr));
    for (const char& letter : std::string_view{"abcdefgh"}) {
        cl_event* done = w.event();
        launch(w.q, w.bump, {}, done);
        const auto note = [](cl_event, cl_int, void* data) {
            order += *static_cast<char*>(data);
            ++called;
        };
        ok(clSetEventCallback(*done, CL_COMPLETE, note, const_cast<char*>(&letter)));
    }
    open(gate);
    sleep_ms(100);
    ok(clFinish(w.q));
    while (called < 8) sleep_ms(1);
    std::puts(order.c_str());
}
