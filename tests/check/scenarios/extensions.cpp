// SVM, Intel's unified shared memory, command buffers, and extensions that cleat doesn't know.
#include <CL/cl_icd.h>

#include "scenarios/scenario.hpp"

namespace {

void fill_svm(cl_command_queue queue, void* pointer) {
    const int pattern = 7;
    ok(clEnqueueSVMMemFill(queue, pointer, &pattern, sizeof pattern, 128, 0, nullptr, nullptr));
}

cl_kernel bump_on(World& w, void* pointer) {
    cl_kernel kernel = w.kernel("bump");
    ok(clSetKernelArgSVMPointer(kernel, 0, pointer));
    return kernel;
}

void* owned_svm(World& w, cl_svm_mem_flags flags = 0) {
    void* pointer = w.svm(flags);
    w.at_end([&w, pointer] { clSVMFree(w.context, pointer); });
    return pointer;
}

#define EXTENSION(name) w.extension<name##_fn>(#name)

void* device_usm(World& w) {
    needs(w.has_extension("cl_intel_unified_shared_memory"));
    return EXTENSION(clDeviceMemAllocINTEL)(w.context, w.device, nullptr, bytes, 0, nullptr);
}

/// Records one launch of the kernel.
cl_command_buffer_khr record(World& w, cl_kernel kernel) {
    needs(w.has_extension("cl_khr_command_buffer"));
    cl_command_buffer_khr buffer = EXTENSION(clCreateCommandBufferKHR)(1, &w.q, nullptr, nullptr);
    const std::size_t size = 64;
    ok(EXTENSION(clCommandNDRangeKernelKHR)(buffer, nullptr, nullptr, kernel, 1, nullptr, &size, nullptr, 0,
                                            nullptr, nullptr, nullptr));
    ok(EXTENSION(clFinalizeCommandBufferKHR)(buffer));
    return buffer;
}

}  // namespace

REPORTS(svm, leaked, "error[leak]") {
    w.svm();  // here
}

REPORTS(svm, freed_twice, "error[svm-misuse]") {
    void* pointer = w.svm();
    clSVMFree(w.context, pointer);
    clSVMFree(w.context, pointer);  // here
}

REPORTS(svm, freed_by_an_interior_pointer, "error[svm-misuse]") {
    clSVMFree(w.context, static_cast<char*>(owned_svm(w)) + 128);  // here
}

REPORTS(svm, set_as_an_argument_after_its_free, "error[svm-misuse]") {
    void* pointer = w.svm();
    clSVMFree(w.context, pointer);
    clSetKernelArgSVMPointer(w.kernel("bump"), 0, pointer);  // here
}

REPORTS(svm, used_with_another_context, "error[svm-misuse] ") {
    void* pointer = owned_svm(w);
    cl_context context = clCreateContext(nullptr, 1, &w.device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, w.device, 0, nullptr);
    clEnqueueSVMMemcpy(queue, CL_TRUE, w.host.data(), pointer, bytes, 0, nullptr, nullptr);  // here
    ok(clReleaseCommandQueue(queue));
    ok(clReleaseContext(context));
}

REPORTS(svm, freed_under_a_kernel, "error[host-use-after-free]") {
    void* pointer = w.svm();
    launch(w.q, bump_on(w, pointer));
    ok(clFlush(w.q));
    finish_unseen(w.q);
    clSVMFree(w.context, pointer);  // here
}

REPORTS(svm, freed_under_a_buffer, "error[host-use-after-free]") {
    void* pointer = w.svm();
    w.buffer(CL_MEM_USE_HOST_PTR, pointer);
    clSVMFree(w.context, pointer);  // here
}

SILENT(svm, freed_in_queue_order_and_null) {
    void* pointer = w.svm();
    fill_svm(w.q, static_cast<char*>(pointer) + 128);
    ok(clEnqueueSVMFree(w.q, 1, &pointer, nullptr, nullptr, 0, nullptr, nullptr));
    clSVMFree(w.context, nullptr);
}

SILENT(svm, freed_by_the_queues_callback) {
    static void* pointer = w.svm();
    fill_svm(w.q, pointer);
    const auto free_it = [](cl_command_queue, cl_uint, void** pointers, void* context) {
        clSVMFree(static_cast<cl_context>(context), pointers[0]);
    };
    ok(clEnqueueSVMFree(w.q, 1, &pointer, free_it, w.context, 0, nullptr, nullptr));
}

REPORTS(svm, copy_races_with_a_fill, "error[race]") {
    void* pointer = owned_svm(w);
    fill_svm(w.q, pointer);
    ok(clEnqueueSVMMemcpy(w.queue(), CL_TRUE, w.host.data(), pointer, bytes, 0, nullptr, nullptr));  // here
}

SILENT(svm, shared_by_kernels_on_two_queues) {
    auto* pointer = static_cast<int*>(owned_svm(w));
    launch(w.q, bump_on(w, pointer));
    launch(w.queue(), bump_on(w, pointer + 512));
}

REPORTS(svm, kernel_while_mapped, "error[mapped-use]") {
    void* pointer = owned_svm(w);
    ok(clEnqueueSVMMap(w.q, CL_TRUE, CL_MAP_WRITE, pointer, bytes, 0, nullptr, nullptr));
    launch(w.q, bump_on(w, pointer));  // here
    ok(clEnqueueSVMUnmap(w.q, pointer, 0, nullptr, nullptr));
}

SCENARIO(svm, written_after_its_unmap, "error[mapped-use]", "watched") {
    void* pointer = owned_svm(w);
    ok(clEnqueueSVMMap(w.q, CL_TRUE, CL_MAP_WRITE, pointer, bytes, 0, nullptr, nullptr));
    ok(clEnqueueSVMUnmap(w.q, pointer, 0, nullptr, nullptr));
    *static_cast<volatile int*>(pointer) = 1;  // here
}

SILENT(svm, freed_while_mapped_as_the_bindings_do) {
    ok(clEnqueueSVMMap(w.q, CL_TRUE, CL_MAP_WRITE, owned_svm(w), bytes, 0, nullptr, nullptr));
}

SILENT(svm, fine_grained_needs_no_unmap) {
    void* pointer = owned_svm(w, CL_MEM_SVM_FINE_GRAIN_BUFFER);
    ok(clEnqueueSVMMap(w.q, CL_TRUE, CL_MAP_WRITE, pointer, bytes, 0, nullptr, nullptr));
    launch(w.q, bump_on(w, pointer));
}

REPORTS(svm, source_of_a_copy_changed, "error[host-race]") {
    ok(clEnqueueSVMMemcpy(w.q, CL_FALSE, owned_svm(w), w.host.data(), bytes, 0, nullptr, nullptr));  // here
    w.host[0] = 1;
}

REPORTS(usm, leaked, "error[leak]") {
    device_usm(w);  // here
}

REPORTS(usm, copy_races_with_a_kernel, "warning[race]") {
    void* pointer = device_usm(w);
    cl_kernel kernel = w.kernel("bump");
    ok(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, pointer));
    launch(w.q, kernel);
    const auto copy = EXTENSION(clEnqueueMemcpyINTEL);
    ok(copy(w.queue(), CL_TRUE, w.host.data(), pointer, bytes, 0, nullptr, nullptr));  // here
    ok(clFinish(w.q));
    ok(EXTENSION(clMemFreeINTEL)(w.context, pointer));
}

SILENT(usm, blocking_free_waits) {
    void* pointer = device_usm(w);
    ok(EXTENSION(clEnqueueMemcpyINTEL)(w.q, CL_FALSE, pointer, w.host.data(), bytes, 0, nullptr, w.event()));
    ok(clFlush(w.q));
    ok(EXTENSION(clMemBlockingFreeINTEL)(w.context, pointer));
}

REPORTS(command_buffer, its_event_leaked, "error[leak]") {
    cl_command_buffer_khr buffer = record(w, w.bump);
    cl_event done = nullptr;
    ok(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, buffer, 0, nullptr, &done));  // here
    require(fetch(w.q, w.data) == 1);
    ok(EXTENSION(clReleaseCommandBufferKHR)(buffer));
}

REPORTS(command_buffer, recorded_argument_released, "error[released-kernel-arg]") {
    cl_mem temporary = w.new_buffer();
    cl_command_buffer_khr buffer = record(w, w.kernel("bump", {temporary}));
    ok(clReleaseMemObject(temporary));
    EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, buffer, 0, nullptr, nullptr);  // here
    ok(clFinish(w.q));
    ok(EXTENSION(clReleaseCommandBufferKHR)(buffer));
}

SILENT(command_buffer, carries_order_between_queues) {
    cl_command_buffer_khr buffer = record(w, w.bump);
    cl_event* done = w.event();
    fill(w.q, w.data);
    ok(EXTENSION(clEnqueueCommandBufferKHR)(1, &w.q, buffer, 0, nullptr, done));
    ok(clFlush(w.q));
    require(fetch(w.queue(), w.data, {*done}) == 8);
    ok(EXTENSION(clReleaseCommandBufferKHR)(buffer));
}

REPORTS(command_buffer, recorded_launch_races, "warning[race]") {
    cl_command_buffer_khr buffer = record(w, w.bump);
    fill(w.queue(), w.data);
    ok(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, buffer, 0, nullptr, nullptr));  // here
    ok(clFinish(w.q));
    ok(EXTENSION(clReleaseCommandBufferKHR)(buffer));
}

REPORTS(command_buffer, recorded_copy_races_only_on_its_bytes, "error[race]") {
    needs(w.has_extension("cl_khr_command_buffer"));
    cl_command_buffer_khr buffer = EXTENSION(clCreateCommandBufferKHR)(1, &w.q, nullptr, nullptr);
    ok(EXTENSION(clCommandCopyBufferKHR)(buffer, nullptr, w.buffer(), w.data, 0, 0, 64, 0, nullptr, nullptr,
                                         nullptr));
    ok(EXTENSION(clFinalizeCommandBufferKHR)(buffer));
    ok(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, buffer, 0, nullptr, nullptr));
    fill(w.queue(), w.data, 64, 64);
    fill(w.queue(), w.data, 60, 4);  // here
    ok(clFinish(w.q));
    ok(EXTENSION(clReleaseCommandBufferKHR)(buffer));
}

SILENT(unknown_extension, orders_flushes_and_makes_events_unseen) {
    fill(w.q, w.data);
    cl_event unseen = nullptr;
    ok(w.extension<cl_int (*)(cl_command_queue, cl_event*)>("clMadeUpCommandTEST")(w.q, &unseen));
    require(fetch(w.queue(), w.data) == 7);
    ok(clReleaseEvent(unseen));
}

REPORTS(unknown_extension, one_without_a_queue_hides_no_race, "error[race]") {
    fill(w.q, w.data);
    ok(w.extension<cl_int (*)(cl_context, cl_uint)>("clMadeUpSettingTEST")(w.context, 1));
    fetch(w.queue(), w.data);  // here
}

REPORTS(registered_extension, hides_no_race, "error[race]") {
    cl_mem shared = w.buffer();
    fill(w.q, w.data);
    ok(EXTENSION(clEnqueueAcquireExternalMemObjectsKHR)(w.q, 1, &shared, 0, nullptr, nullptr));
    fetch(w.queue(), w.data);  // here
}

REPORTS(registered_extension, its_event_leaked, "error[leak]") {
    cl_event done = nullptr;
    ok(EXTENSION(clEnqueueReleaseExternalMemObjectsKHR)(w.q, 1, &w.data, 0, nullptr, &done));  // here
}

REPORTS(registered_extension, a_semaphore_orders_only_what_came_before_its_signal, "error[race]") {
    cl_mem later = w.buffer();
    cl_command_queue other = w.queue();
    auto* const semaphore = reinterpret_cast<cl_semaphore_khr>(&w);
    fill(w.q, w.data);
    ok(EXTENSION(clEnqueueSignalSemaphoresKHR)(w.q, 1, &semaphore, nullptr, 0, nullptr, nullptr));
    fill(w.q, later);
    ok(clFlush(w.q));
    ok(EXTENSION(clEnqueueWaitSemaphoresKHR)(other, 1, &semaphore, nullptr, 0, nullptr, nullptr));
    fill(other, w.data);
    fill(other, later);  // here
}
