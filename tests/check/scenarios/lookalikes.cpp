// Correct programs that look like faulty ones.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "scenarios/scenario.hpp"

namespace {

constexpr int longer_than_grace_ms = 1400;

void copy_addresses(cl_command_queue queue, void* to, const void* from) {
    ok(clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, bytes, 0, nullptr, nullptr));
}

std::jthread flush_late(cl_command_queue queue) {
    return std::jthread{[queue] {
        sleep_ms(longer_than_grace_ms);
        ok(clFlush(queue));
    }};
}

}  // namespace

SCENARIO(lookalike, progress_display_on_an_unflushed_command, "", "strict") {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);
    // A loop that ended just as it was first told "complete" would have been a wait.
    int times_complete = 0;
    for (int step = 0; step < 16 || times_complete == 1; ++step, sleep_ms(100))
        times_complete += status_of(*done) == CL_COMPLETE ? 1 : 0;
}

SCENARIO(lookalike, wait_that_another_thread_flushes_late, "", "strict") {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);
    const std::jthread flusher = flush_late(w.q);
    fetch(w.queue(), w.data, {*done});
}

SILENT(lookalike, spin_that_another_thread_flushes_late) {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);
    const std::jthread flusher = flush_late(w.q);
    poll(*done, 0);
}

SILENT(lookalike, callback_that_another_thread_flushes_late) {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);
    const std::jthread flusher = flush_late(w.q);
    Callback{*done}.await();
}

SILENT(lookalike, held_callback_comes_before_its_buffers_destructor) {
    static std::atomic<int> stage = 0;
    cl_mem buffer = w.new_buffer();
    cl_event* filled = w.event();
    cl_event gate = w.gate();
    fill(w.q, buffer, 0, bytes, {gate}, filled);
    const Callback callback{*filled, [](cl_event) { stage = 1; }};
    ok(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void*) { stage = stage == 1 ? 2 : -1; }, nullptr));
    open(gate);
    sleep_ms(100);
    ok(clReleaseMemObject(buffer));
    sleep_ms(100);
    ok(clFinish(w.q));
    for (int tries = 0; tries < 500 && stage != 2 && stage != -1; ++tries) sleep_ms(10);
    require(stage != -1);
}

SILENT(lookalike, ordinary_memory_where_svm_was) {
    for (int round = 0; round < 8; ++round) {
        clSVMFree(w.context, w.svm());
        constexpr std::size_t large = 64 << 10;
        clSVMFree(w.context, clSVMAlloc(w.context, CL_MEM_READ_WRITE, large, 0));
        std::vector<char> array(large);
        for (std::size_t at = 0; at < large; at += bytes) array[at] = static_cast<char>(at / bytes);
        for (std::size_t at = 0; at < large; at += bytes) upload(w.q, w.data, &array[at]);
        ok(clFinish(w.q));
    }
}

SILENT(lookalike, kernel_on_the_unmapped_half_of_svm) {
    clSVMFree(w.context, w.svm());
    auto* halves = static_cast<char*>(clSVMAlloc(w.context, CL_MEM_READ_WRITE, 2 * bytes, 0));
    ok(clEnqueueSVMMap(w.q, CL_TRUE, CL_MAP_WRITE, halves, bytes, 0, nullptr, nullptr));
    cl_kernel bump = w.kernel("bump");
    ok(clSetKernelArgSVMPointer(bump, 0, halves + bytes));
    launch(w.q, bump);
    ok(clEnqueueSVMUnmap(w.q, halves, 0, nullptr, nullptr));
    ok(clFinish(w.q));
    clSVMFree(w.context, halves);
}

SILENT(lookalike, svm_written_by_a_kernel_from_a_binary_and_then_copied) {
    std::size_t size = 0;
    ok(clGetProgramInfo(w.program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    std::vector<unsigned char> binary(size);
    const unsigned char* start = binary.data();
    ok(clGetProgramInfo(w.program, CL_PROGRAM_BINARIES, sizeof start, static_cast<void*>(&start), nullptr));
    cl_program program = clCreateProgramWithBinary(w.context, 1, &w.device, &size, &start, nullptr, nullptr);
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    cl_kernel bump = clCreateKernel(program, "bump", nullptr);
    void* shared = w.svm(CL_MEM_SVM_FINE_GRAIN_BUFFER);
    ok(clSetKernelArgSVMPointer(bump, 0, shared));
    cl_event gate = w.gate();
    launch(w.q, bump, {gate});
    upload(w.q, w.data, shared);
    open(gate);
    ok(clFinish(w.q));
    clSVMFree(w.context, shared);
    ok(clReleaseKernel(bump));
    ok(clReleaseProgram(program));
}

SCENARIO(lookalike, recorded_copy_between_ordinary_addresses, "", "record") {
    void* shared = w.svm();
    Ints other{};
    copy_addresses(w.q, shared, w.host.data());
    copy_addresses(w.q, other.data(), shared);
    copy_addresses(w.q, w.host.data(), other.data());
    ok(clFinish(w.q));
    clSVMFree(w.context, shared);
}

SILENT(lookalike, build_that_succeeds_behind_a_prelude) {
    const std::string body = "kernel void k(global int* out) { *out = VALUE; }";
    cl_program failed = w.new_program(body.c_str());
    require(clBuildProgram(failed, 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS);
    cl_program second = w.new_program(("#define VALUE 1\n" + body).c_str());
    ok(clBuildProgram(second, 0, nullptr, "", nullptr, nullptr));
    ok(clReleaseProgram(second));
    ok(clReleaseProgram(failed));
}

SILENT(lookalike, release_inside_a_native_kernel) {
    cl_device_exec_capabilities can = 0;
    ok(clGetDeviceInfo(w.device, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof can, &can, nullptr));
    needs((can & CL_EXEC_NATIVE_KERNEL) != 0);
    struct Job {
        cl_mem to_release;
        void* contents;
    } job{w.new_buffer(), w.data};
    const void* place = static_cast<const void*>(&job.contents);
    const auto work = [](void* arguments) {
        const Job& own = *static_cast<Job*>(arguments);
        *static_cast<int*>(own.contents) = 42;
        ok(clReleaseMemObject(own.to_release));
    };
    ok(clEnqueueNativeKernel(w.q, work, &job, sizeof job, 1, &w.data, &place, 0, nullptr, nullptr));
    require(fetch(w.q, w.data) == 42);
}

SILENT(lookalike, forked_child_that_only_frees) {
    void* memory = std::calloc(1, bytes);
    upload(w.q, w.data, memory);
    const pid_t child = fork();
    if (child == 0) {
        std::free(memory);
        _exit(0);
    }
    waitpid(child, nullptr, 0);
    ok(clFinish(w.q));
    std::free(memory);
}
