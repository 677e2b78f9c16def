// use-after-release, invalid-handle, released-kernel-arg and event-aliases-wait-list.
#include "scenarios/scenario.hpp"

namespace {

template <class T, class Query, class Handle>
T info(Query query, Handle handle, cl_uint name) {
    T value{};
    ok(query(handle, name, sizeof value, &value, nullptr));
    return value;
}

}  // namespace

SCENARIO(use_after_release, buffer_whose_address_would_be_reused, "error[use-after-release]", "strict") {
    cl_mem stale = w.new_buffer();
    ok(clReleaseMemObject(stale));
    for (int i = 0; i < 20; ++i) require(w.buffer() != stale);
    require(clRetainMemObject(stale) == CL_INVALID_MEM_OBJECT);  // here
}

SCENARIO(use_after_release, event_whose_address_would_be_reused, "error[use-after-release]", "strict") {
    cl_event stale = nullptr;
    launch(w.q, w.bump, {}, &stale);
    ok(clReleaseEvent(stale));
    for (int i = 0; i < 20; ++i) {
        ok(clFinish(w.q));
        cl_event* next = w.event();
        launch(w.q, w.bump, {}, next);
        require(*next != stale);
    }
    require(clEnqueueMarkerWithWaitList(w.q, 1, &stale, nullptr) == CL_INVALID_EVENT_WAIT_LIST);  // here
}

REPORTS(use_after_release, context_that_its_children_keep_alive_is_not_refused, "error[use-after-release]") {
    cl_context context = clCreateContext(nullptr, 1, &w.device, nullptr, nullptr, nullptr);
    w.own(clCreateBuffer(context, 0, bytes, nullptr, nullptr));
    ok(clReleaseContext(context));
    require(info<cl_uint>(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES) == 1);  // here
}

REPORTS(use_after_release, buffer_set_as_an_argument, "error[use-after-release]") {
    cl_mem stale = w.new_buffer();
    ok(clReleaseMemObject(stale));
    clSetKernelArg(w.bump, 0, sizeof stale, &stale);  // here
}

REPORTS(use_after_release, callback_releases_a_reference_it_was_not_given, "error[use-after-release]") {
    cl_event gate = w.gate();
    cl_event done = nullptr;
    launch(w.q, w.bump, {gate}, &done);
    Callback callback{done, [](cl_event event) { clReleaseEvent(event); }};  // here
    ok(clReleaseEvent(done));
    ok(clFlush(w.q));
    open(gate);
    callback.await();
}

SILENT(use_after_release, callback_queries_and_shares_its_released_event) {
    cl_event gate = w.gate();
    cl_event done = nullptr;
    launch(w.q, w.bump, {gate}, &done);
    Callback callback{done, [](cl_event event) {
                          // Some drivers refuse this.
                          cl_int status = 0;
                          needs(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                               &status, nullptr) == CL_SUCCESS);
                          needs(clRetainEvent(event) == CL_SUCCESS);
                          ok(clReleaseEvent(event));
                      }};
    ok(clReleaseEvent(done));
    ok(clFlush(w.q));
    open(gate);
    callback.await();
}

SILENT(use_after_release, released_program_found_again_through_its_kernel) {
    cl_program program = w.new_program("kernel void nothing() {}");
    ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "nothing", nullptr);
    ok(clReleaseProgram(program));
    auto* const found = info<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    // Some drivers refuse this.
    needs(clRetainProgram(found) == CL_SUCCESS);
    ok(clReleaseKernel(kernel));
    require(info<cl_uint>(clGetProgramInfo, found, CL_PROGRAM_NUM_DEVICES) == 1);
    ok(clReleaseProgram(found));
}

SILENT(use_after_release, addresses_come_round_again_in_a_long_run) {
    for (int i = 0; i < 5000; ++i) {
        cl_mem buffer = w.new_buffer();
        require(info<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) == bytes);
        ok(clReleaseMemObject(buffer));
    }
}

SILENT(use_after_release, root_device_released_too_often) {
    for (int i = 0; i < 3; ++i) ok(clReleaseDevice(w.device));
}

REPORTS(invalid_handle, garbage_in_a_wait_list, "error[invalid-handle]") {
    auto* const garbage = reinterpret_cast<cl_event>(0xcdcdcdcd);
    require(clWaitForEvents(1, &garbage) == CL_INVALID_EVENT);  // here
}

REPORTS(invalid_handle, buffer_in_place_of_a_kernel, "error[invalid-handle]") {
    require(clRetainKernel(reinterpret_cast<cl_kernel>(w.data)) == CL_INVALID_KERNEL);  // here
}

REPORTS(invalid_handle, host_pointer_as_a_buffer_argument, "error[invalid-handle]") {
    int* pointer = w.host.data();
    require(clSetKernelArg(w.bump, 0, sizeof pointer, &pointer) == CL_INVALID_MEM_OBJECT);  // here
}

SILENT(invalid_handle, null_buffer_and_pointer_sized_scalar_as_arguments) {
    cl_kernel stamp = w.kernel("stamp", {nullptr});
    const cl_ulong tag = 0xcdcdcdcd;
    ok(clSetKernelArg(stamp, 1, sizeof tag, &tag));
}

SILENT(invalid_handle, program_given_to_a_link_callback) {
    cl_program unit = w.new_program("kernel void nothing() {}");
    ok(clCompileProgram(unit, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
    static sem_t linked;
    sem_init(&linked, 0, 0);
    const auto notify = [](cl_program program, void*) {
        require(info<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES) == 1);
        sem_post(&linked);
    };
    cl_program program = clLinkProgram(w.context, 0, nullptr, "", 1, &unit, notify, nullptr, nullptr);
    sem_wait(&linked);
    ok(clReleaseProgram(program));
    ok(clReleaseProgram(unit));
}

SCENARIO(released_kernel_arg, buffer, "error[released-kernel-arg]", "strict") {
    cl_mem temporary = w.new_buffer();
    cl_kernel kernel = w.kernel("bump", {temporary});
    ok(clReleaseMemObject(temporary));
    launch(w.q, kernel);  // here
}

REPORTS(released_kernel_arg, sampler, "error[released-kernel-arg]") {
    cl_kernel look = w.kernel("look", {w.image()});
    cl_sampler sampler = clCreateSampler(w.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, nullptr);
    ok(clSetKernelArg(look, 1, sizeof sampler, &sampler));
    ok(clSetKernelArg(look, 2, sizeof w.data, &w.data));
    ok(clReleaseSampler(sampler));
    launch(w.q, look);  // here
}

REPORTS(released_kernel_arg, kept_only_by_an_earlier_command, "error[released-kernel-arg]") {
    cl_mem temporary = w.new_buffer();
    cl_kernel kernel = w.kernel("bump", {temporary});
    launch(w.q, kernel);
    ok(clReleaseMemObject(temporary));
    launch(w.q, kernel);  // here
}

REPORTS(released_kernel_arg, inherited_by_a_clone, "error[released-kernel-arg]") {
    cl_mem temporary = w.new_buffer();
    cl_kernel clone = clCloneKernel(w.kernel("bump", {temporary}), nullptr);
    w.at_end([clone] { clReleaseKernel(clone); });
    ok(clReleaseMemObject(temporary));
    launch(w.q, clone);  // here
}

SILENT(released_kernel_arg, released_after_the_launch_and_then_set_again) {
    cl_mem temporary = w.new_buffer();
    cl_kernel kernel = w.kernel("bump", {temporary});
    launch(w.q, kernel);
    ok(clReleaseMemObject(temporary));
    ok(clSetKernelArg(kernel, 0, sizeof w.data, &w.data));
    launch(w.q, kernel);
}

SILENT(released_kernel_arg, sub_buffer_of_a_released_parent) {
    cl_mem parent = w.new_buffer();
    cl_kernel kernel = w.kernel("bump", {w.part(parent, 0, bytes / 2)});
    ok(clReleaseMemObject(parent));
    launch(w.q, kernel);
}

SCENARIO(released_kernel_arg, scalar_that_equals_a_handle, "", "strict") {
    cl_mem temporary = w.new_buffer();
    cl_kernel stamp = w.kernel("stamp", {w.data, temporary});
    ok(clReleaseMemObject(temporary));
    launch(w.q, stamp);
}

REPORTS(event_aliases_wait_list, same_variable, "error[event-aliases-wait-list]") {
    cl_event* last = w.event();
    launch(w.q, w.bump, {}, last);
    cl_event first = *last;
    ok(clEnqueueTask(w.q, w.bump, 1, last, last));  // here
    ok(clReleaseEvent(first));
    require(fetch(w.q, w.data) == 2);
}

SILENT(event_aliases_wait_list, next_slot_of_the_same_array) {
    std::array<cl_event, 2> chain{};
    launch(w.q, w.bump, {}, chain.data());
    ok(clEnqueueTask(w.q, w.bump, 1, chain.data(), &chain[1]));
    for (const cl_event event : chain) ok(clReleaseEvent(event));
}
