// Faults that are repaired, and some that have to be left.
#include <unistd.h>

#include <memory>
#include <thread>

#include "mend/slow.hpp"

SCENARIO(flush, through_a_third_queue, "repaired[missing-flush]", "strict") {
    cl_event* filled = w.event();
    cl_event* passed = w.event();
    fill(w.q, w.data, 0, bytes, {}, filled);  // here
    cl_command_queue second = w.queue();
    ok(clEnqueueMarkerWithWaitList(second, 1, filled, passed));
    ok(clFlush(second));
    require(fetch(w.queue(), w.data, {*passed}) == 7);
}

SCENARIO(flush, of_a_callbacks_command, "repaired[missing-flush] *left[leak]", "strict") {
    cl_command_queue second = w.new_queue();
    cl_event gate = w.gate();
    cl_event* done = w.event();
    launch(w.q, w.bump, {gate}, done);
    cl_event* filled = w.event();
    Callback callback{*done, [&](cl_event) { fill(second, w.data, 0, bytes, {}, filled); }};  // here
    ok(clFlush(w.q));
    open(gate);
    callback.await();
    poll(*filled);
    _exit(0);
}

SCENARIO(leak, kept_handles_still_answer, "repaired[leak]", "strict") {
    cl_event first = nullptr;
    cl_event done = nullptr;
    for (int i = 0; i < 1000; ++i) {
        launch(w.q, w.bump, {}, &done);  // here
        if (i == 500) first = done;
        if (i % 100 == 99) wait(done);
    }
    require(answer_to<cl_command_queue>(clGetEventInfo, first, CL_EVENT_COMMAND_QUEUE) == w.q);
    require(answer_to<cl_context>(clGetEventInfo, first, CL_EVENT_CONTEXT) == w.context);
    require(answer_to<cl_uint>(clGetEventInfo, first, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_NDRANGE_KERNEL);
    require(status_of(first) == CL_COMPLETE);
    ok(clRetainEvent(first));
    require(answer_to<cl_uint>(clGetEventInfo, first, CL_EVENT_REFERENCE_COUNT) == 2);
    wait(first);
    Callback{first, [&](cl_event given) { require(given == first); }}.await();
    require(fetch(w.queue(), w.data, {first, done}) == 1000);
    ok(clReleaseEvent(first));
    ok(clReleaseEvent(first));
}

SCENARIO(leak, of_a_gate_in_every_round, "repaired[leak]", "") {
    for (int i = 0; i < 1000; ++i) {
        cl_event gate = w.new_gate();  // here
        launch(w.q, w.bump, {gate});
        require(status_of(gate) == CL_SUBMITTED);
        open(gate);
    }
    require(fetch(w.q, w.data) == 1000);
}

SCENARIO(leak, chained_through_one_variable, "repaired[leak] repaired[event-aliases-wait-list]", "strict") {
    cl_event last = nullptr;
    launch(w.q, w.bump, {}, w.event());
    ok(clEnqueueMarker(w.q, &last));
    cl_event start = last;
    const std::size_t size = 64;
    for (int i = 0; i < 1000; ++i) {
        ok(clEnqueueNDRangeKernel(w.q, w.bump, 1, nullptr, &size, nullptr, 1, &last, &last));  // here
        if (i % 100 == 99) wait(last);
    }
    require(fetch(w.q, w.data) == 1001);
    ok(clReleaseEvent(start));
}

SCENARIO(release, of_a_borrowed_buffer_in_every_round,
         "repaired[use-after-release] repaired[use-after-release]", "strict") {
    cl_mem totals = w.new_buffer();
    ok(clReleaseMemObject(totals));
    for (int round = 0; round < 3; ++round) {
        fill(w.q, totals);  // here
        // More than the window holds: an object that was used stays all the same.
        for (int i = 0; i < 300; ++i) ok(clReleaseMemObject(w.new_buffer()));
        ok(clReleaseMemObject(totals));  // here
        ok(clFinish(w.q));
    }
}

SCENARIO(release, of_each_type, "*repaired[use-after-release]", "strict") {
    cl_context context = clCreateContext(nullptr, 1, &w.device, nullptr, nullptr, nullptr);
    ok(clReleaseContext(context));
    cl_command_queue queue = clCreateCommandQueue(context, w.device, 0, nullptr);
    ok(clReleaseCommandQueue(queue));
    const char* source = "kernel void run(global int* out) { *out = 5; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    ok(clReleaseProgram(program));
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "run", nullptr);
    ok(clReleaseKernel(kernel));
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    ok(clReleaseMemObject(buffer));
    ok(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    ok(clRetainMemObject(buffer));
    cl_event done = nullptr;
    launch(queue, kernel, {}, &done);
    ok(clReleaseEvent(done));
    wait(done);
    require(fetch(queue, buffer) == 5);
    ok(clReleaseMemObject(buffer));
}

SCENARIO(release, of_a_kernels_argument, "repaired[released-kernel-arg]", "strict") {
    for (const std::size_t size : {bytes, 2 * bytes, std::size_t{65} << 20}) {
        std::vector<int> values(size / sizeof(int), 21);
        const cl_mem_flags flags = size == bytes ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
        cl_mem temporary = clCreateBuffer(w.context, flags, size, values.data(), nullptr);
        cl_kernel twice = w.kernel("twice", {temporary, w.data});
        ok(clReleaseMemObject(temporary));
        w.buffer();
        launch(w.q, twice);  // here
        require(fetch(w.q, w.data) == 42);
    }
}

SCENARIO(release, of_an_argument_before_a_count_is_asked, "repaired[released-kernel-arg]", "strict") {
    w.host.fill(21);
    cl_mem temporary = w.new_buffer(CL_MEM_COPY_HOST_PTR, w.host.data());
    cl_kernel twice = w.kernel("twice", {temporary, w.data});
    ok(clReleaseMemObject(temporary));
    answer_to<cl_uint>(clGetContextInfo, w.context, CL_CONTEXT_REFERENCE_COUNT);
    launch(w.q, twice);  // here
    require(fetch(w.q, w.data) == 42);
}

SCENARIO(release, of_a_buffer_without_properties, "repaired[use-after-release]", "strict") {
    w.host.fill(21);
    cl_mem early =
        clCreateBufferWithProperties(w.context, nullptr, CL_MEM_COPY_HOST_PTR, bytes, w.host.data(), nullptr);
    ok(clReleaseMemObject(early));
    require(fetch(w.q, early) == 21);  // here
}

SCENARIO(release, of_an_argument_and_of_its_memory, "left[released-kernel-arg]", "") {
    void* values = std::calloc(bytes, 1);
    cl_mem temporary = w.new_buffer(CL_MEM_USE_HOST_PTR, values);
    cl_kernel twice = w.kernel("twice", {temporary, w.data});
    ok(clReleaseMemObject(temporary));
    std::free(values);
    const cl_int code = clEnqueueTask(w.q, twice, 0, nullptr, nullptr);  // here
    require(code == CL_INVALID_KERNEL_ARGS);
}

SCENARIO(release, of_a_small_buffer_before_large_ones, "repaired[use-after-release]", "") {
    cl_mem small = w.new_buffer();
    ok(clReleaseMemObject(small));
    for (int i = 0; i < 3; ++i)
        ok(clReleaseMemObject(clCreateBuffer(w.context, 0, 40 << 20, nullptr, nullptr)));
    fetch(w.q, small);  // here
}

SCENARIO(release, of_a_stand_in, "*repaired[use-after-release]", "strict") {
    std::vector<cl_event> events(300);
    for (cl_event& event : events) launch(w.q, w.bump, {}, &event);
    for (cl_event event : events) ok(clReleaseEvent(event));
    wait(events.back());
    ok(clReleaseEvent(events.back()));
}

SCENARIO(release, beyond_the_window, "left[use-after-release]", "") {
    cl_mem buffer = w.new_buffer();
    ok(clReleaseMemObject(buffer));
    for (int i = 0; i < 256; ++i) ok(clReleaseMemObject(w.new_buffer()));
    std::size_t size = 0;
    const cl_int code = clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);  // here
    require(code == CL_INVALID_MEM_OBJECT);
}

SCENARIO(release, of_a_queue_and_its_context_behind_a_user_event, "*repaired[release-before-user-event]",
         "") {
    cl_context context = clCreateContext(nullptr, 1, &w.device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, w.device, 0, nullptr);
    cl_event gate = clCreateUserEvent(context, nullptr);
    cl_event done = nullptr;
    ok(clEnqueueMarkerWithWaitList(queue, 1, &gate, &done));
    ok(clReleaseCommandQueue(queue));
    ok(clReleaseContext(context));
    open(gate);
    wait(done);
    ok(clReleaseEvent(gate));
    ok(clReleaseEvent(done));
}

SCENARIO(race, read_on_another_queue, "repaired[race]", "strict") {
    cl_kernel slow = slow_kernel(w, w.data);
    cl_command_queue second = w.queue();
    for (int round = 1; round <= 3; ++round) {
        launch(w.q, slow);
        require(fetch(second, w.data) == round * slow_steps);  // here
    }
}

SCENARIO(race, in_an_out_of_order_queue, "repaired[race]", "") {
    cl_command_queue queue = w.unordered_queue();
    launch(queue, slow_kernel(w, w.data));
    fill(queue, w.data);  // here
    ok(clFinish(queue));
    require(fetch(queue, w.data) == 7);
}

SCENARIO(race, with_more_commands_than_one_search_names, "*repaired[race]", "") {
    cl_command_queue second = w.queue();
    cl_mem other = w.buffer();
    for (std::size_t part = 0; part < 32; ++part) fill(w.q, w.data, 4 * part, 4);
    launch(second, slow_kernel(w, other));
    ok(clEnqueueCopyBuffer(second, other, w.data, 0, bytes - 4, 4, 0, nullptr, nullptr));
    ok(clEnqueueReadBuffer(w.queue(), w.data, CL_TRUE, 0, bytes, w.host.data(), 0, nullptr, nullptr));
    require(w.host[31] == 7 && w.host.back() == slow_steps);
}

SCENARIO(race, with_a_released_queue, "repaired[race] *repaired[unfinished-at-exit]", "") {
    cl_command_queue first = w.new_queue();
    launch(first, slow_kernel(w, w.data));
    ok(clReleaseCommandQueue(first));
    for (int i = 0; i < 10; ++i) ok(clReleaseCommandQueue(w.new_queue()));
    require(fetch(w.q, w.data) == slow_steps);  // here
}

SCENARIO(race, with_an_unmap, "repaired[mapped-use]", "") {
    int* view = map(w.q, w.data, CL_MAP_WRITE);
    *view = 3;
    launch(w.q, slow_kernel(w, w.buffer()));
    unmap(w.q, w.data, view);
    require(fetch(w.queue(), w.data) == 3);  // here
}

SCENARIO(race, beside_a_user_event, "left[race]", "") {
    cl_event gate = w.gate();
    fill(w.q, w.data);
    fill(w.q, w.buffer(), 0, bytes, {gate});
    fetch(w.queue(), w.data);  // here
    open(gate);
}

SCENARIO(race, with_a_kernel_that_waits_for_the_later_command, "left[race]", "impatient") {
    cl_kernel spin =
        kernel_from(w, "kernel void run(global volatile int* stop) { while (!*stop) {} }", {w.data});
    ok(clEnqueueTask(w.q, spin, 0, nullptr, nullptr));
    ok(clFlush(w.q));
    cl_command_queue second = w.queue();
    fill(second, w.data);  // here
    ok(clFlush(second));
}

SCENARIO(source, refilled, "*repaired[host-race]", "strict") {
    launch(w.q, slow_kernel(w, w.data));
    const std::array parts{w.buffer(), w.buffer(), w.buffer()};
    for (cl_mem part : parts) {
        ++w.host[0];
        upload(w.q, part, w.host.data());
    }
    for (int i = 0; i < 3; ++i) require(fetch(w.q, parts.at(i)) == i + 1);
}

SCENARIO(source, of_many_small_uploads_refilled, "*repaired[host-race]", "") {
    for (cl_command_queue queue : {w.q, w.unordered_queue()}) {
        launch(queue, slow_kernel(w, w.buffer()));
        static int value = 0;
        for (value = 0; value < static_cast<int>(count); ++value)
            ok(clEnqueueWriteBuffer(queue, w.data, CL_FALSE, value * sizeof value, sizeof value, &value, 0,
                                    nullptr, nullptr));
        ok(clFinish(queue));
        ok(clEnqueueReadBuffer(queue, w.data, CL_TRUE, 0, bytes, w.host.data(), 0, nullptr, nullptr));
        for (std::size_t i = 0; i < count; ++i) require(w.host[i] == static_cast<int>(i));
    }
}

SCENARIO(source, freed, "repaired[host-use-after-free]", "") {
    for (const std::size_t size : {bytes, std::size_t{65} << 20}) {
        cl_mem buffer = w.buffer(CL_MEM_READ_WRITE, nullptr, size);
        launch(w.q, slow_kernel(w, w.data));
        auto* values = static_cast<int*>(std::calloc(size, 1));
        *values = 8;
        ok(clEnqueueWriteBuffer(w.q, buffer, CL_FALSE, 0, size, values, 0, nullptr, nullptr));
        std::free(values);  // here
        require(fetch(w.q, buffer) == 8);
    }
}

SCENARIO(source, of_a_rectangle_changed, "repaired[host-race]", "") {
    launch(w.q, slow_kernel(w, w.buffer()));
    w.host[(2 * 16) + 1] = 6;
    const std::size_t origin[] = {0, 0, 0};
    const std::size_t host_origin[] = {4, 2, 0};
    const std::size_t size[] = {8, 3, 1};
    // clang-format off
    ok(clEnqueueWriteBufferRect(w.q, w.data, CL_FALSE, origin, host_origin, size, 0, 0, 64, 0,  // here
                                w.host.data(), 0, nullptr, nullptr));
    // clang-format on
    w.host.fill(1);
    require(fetch(w.q, w.data) == 6);
}

SCENARIO(destination, read_after_a_flush, "repaired[host-race]", "strict") {
    launch(w.q, slow_kernel(w, w.data));
    download(w.q, w.data, w.host.data());
    ok(clFlush(w.q));
    require(w.host[0] == slow_steps);  // here
}

SCENARIO(destination, read_after_its_gate_has_opened, "repaired[host-race]", "") {
    cl_event gate = w.gate();
    launch(w.q, slow_kernel(w, w.data), {gate});
    download(w.q, w.data, w.host.data());
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    require(w.host[0] == slow_steps);  // here
}

SCENARIO(destination, read_by_another_thread, "", "") {
    launch(w.q, slow_kernel(w, w.data));
    download(w.q, w.data, w.host.data());
    std::thread{[&] { require(w.host[0] == slow_steps); }}.join();
}

SCENARIO(destination, is_a_mapping, "repaired[host-race]", "") {
    launch(w.q, slow_kernel(w, w.data));
    void* view =
        clEnqueueMapBuffer(w.q, w.data, CL_FALSE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, nullptr);
    require(*static_cast<int*>(view) == slow_steps);  // here
    unmap(w.q, w.data, view);
}

namespace {

/// The program's last words are "saved", from the callback of a launch that nobody waits for.
void leave_work_pending(World& w) {
    cl_command_queue queue = w.new_queue();
    cl_event done = nullptr;
    launch(queue, slow_kernel(w, w.data), {}, &done);
    const auto save = [](cl_event, cl_int, void*) {
        sleep_ms(20);
        require(write(STDOUT_FILENO, "saved", 5) == 5);
    };
    ok(clSetEventCallback(done, CL_COMPLETE, save, nullptr));
    launch(queue, w.bump);  // here
    ok(clReleaseEvent(done));
    ok(clReleaseCommandQueue(queue));
}

}  // namespace

SCENARIO(exit, by_returning, "repaired[unfinished-at-exit]", "strict saves") { leave_work_pending(w); }

SCENARIO(exit, abruptly, "repaired[unfinished-at-exit] *left[leak]", "saves") {
    leave_work_pending(w);
    _exit(0);
}

SCENARIO(exit, quickly, "repaired[unfinished-at-exit]", "strict saves") {
    leave_work_pending(w);
    std::quick_exit(0);
}

SCENARIO(exit, on_another_thread, "repaired[unfinished-at-exit] *left[leak]", "strict saves") {
    std::thread{[&] {
        leave_work_pending(w);
        std::exit(0);
    }}.join();
}

SCENARIO(exit, with_memory_mapped, "repaired[never-unmapped] repaired[never-unmapped] left[leak]", "strict") {
    cl_mem released = w.new_buffer(CL_MEM_ALLOC_HOST_PTR);
    int* view = map(w.q, released, CL_MAP_WRITE);  // here
    ok(clReleaseMemObject(released));
    *view = 1;
    map(w.q, w.new_buffer(), CL_MAP_WRITE);  // here
}

SCENARIO(unmap, before_an_awaited_deletion, "repaired[never-unmapped]", "strict") {
    static sem_t deleted;
    sem_init(&deleted, 0, 0);
    cl_mem buffer = w.new_buffer();
    ok(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void*) { sem_post(&deleted); }, nullptr));
    map(w.q, buffer, CL_MAP_WRITE);  // here
    ok(clFinish(w.q));
    ok(clReleaseMemObject(buffer));
    while (sem_wait(&deleted) != 0) {
    }
}

SCENARIO(kernel, overruns_into_its_neighbour, "repaired[kernel-out-of-bounds]", "kernels") {
    const char* source =
        "kernel void run(global int* out) {\n"
        "    out[get_global_id(0) + 1] = 5;  // here\n"
        "}";
    launch(w.q, kernel_from(w, source, {w.part(w.data, 0, 64 * sizeof(int))}));
    ok(clEnqueueReadBuffer(w.q, w.data, CL_TRUE, 0, bytes, w.host.data(), 0, nullptr, nullptr));
    require(w.host[63] == 5 && w.host[64] == 0);
}
