// Correct programs that a careless repair would break.
#include <mutex>
#include <thread>

#include "mend/slow.hpp"

namespace {

void take(sem_t& semaphore) {
    while (sem_wait(&semaphore) != 0) {
    }
}

void post_on_deletion(cl_mem buffer, sem_t& deleted) {
    sem_init(&deleted, 0, 0);
    const auto post = [](cl_mem, void* semaphore) { sem_post(static_cast<sem_t*>(semaphore)); };
    ok(clSetMemObjectDestructorCallback(buffer, post, &deleted));
}

}  // namespace

SCENARIO(correct, callback_set_before_the_flush, "", "strict") {
    for (int job = 0; job < 5; ++job) {
        cl_event* done = w.event();
        launch(w.q, w.bump, {}, done);
        Callback callback{*done};
        ok(job % 2 == 0 ? clFinish(w.q) : clFlush(w.q));
        callback.await();
    }
}

SCENARIO(correct, finish_after_a_flush_that_the_program_never_made, "", "strict") {
    cl_event* done = w.event();
    launch(w.q, slow_kernel(w, w.data), {}, w.event());
    launch(w.q, w.bump, {}, done);
    status_of(*done);
    ok(clFinish(w.q));
    require(status_of(*done) == CL_COMPLETE);
}

SCENARIO(correct, glance_before_the_wait, "", "strict") {
    for (int job = 0; job < 5; ++job) {
        cl_event* done = w.event();
        launch(w.q, w.bump, {}, done);
        if (status_of(*done) != CL_COMPLETE) wait(*done);
    }
}

SCENARIO(correct, progress_shown_for_a_while, "", "") {
    cl_event* done = w.event();
    launch(w.q, w.bump, {}, done);
    for (int complete = 0; complete < 2; complete += status_of(*done) == CL_COMPLETE ? 1 : 0) sleep_ms(1);
}

SCENARIO(correct, read_behind_own_gate, "", "strict") {
    cl_command_queue second = w.queue();
    cl_event gate = w.gate();
    download(second, w.data, w.host.data(), {gate});
    launch(w.q, w.bump);
    ok(clFinish(w.q));
    open(gate);
    ok(clFinish(second));
    require(w.host[0] == 1);
}

SCENARIO(correct, source_filled_by_a_gated_read, "", "") {
    cl_event gate = w.gate();
    cl_mem copy = w.buffer();
    fill(w.q, w.data, 0, bytes, {gate});
    download(w.q, w.data, w.host.data());
    upload(w.q, copy, w.host.data());
    open(gate);
    require(fetch(w.q, copy) == 7);
}

SCENARIO(correct, source_filled_by_a_read_from_a_callback, "", "") {
    cl_mem copy = w.buffer();
    cl_command_queue second = w.queue();
    cl_kernel slow = slow_kernel(w, w.data);
    cl_event gate = w.gate();
    cl_event* start = w.event();
    ok(clEnqueueMarkerWithWaitList(w.q, 1, &gate, start));
    Callback callback{*start, [&](cl_event) {
                          launch(second, slow);
                          download(second, w.data, w.host.data());
                          upload(second, copy, w.host.data());
                          ok(clFlush(second));
                      }};
    ok(clFlush(w.q));
    open(gate);
    callback.await();
    require(fetch(second, copy) == slow_steps);
}

SCENARIO(correct, source_filled_by_a_native_kernel_that_waits_for_the_host, "", "impatient") {
    needs((answer_to<cl_bitfield>(clGetDeviceInfo, w.device, CL_DEVICE_EXECUTION_CAPABILITIES) &
           CL_EXEC_NATIVE_KERNEL) != 0);
    static sem_t go;
    sem_init(&go, 0, 0);
    const auto produce = [](void* arguments) {
        take(go);
        ++**static_cast<int**>(arguments);
    };
    Ints result{};
    for (int round = 1; round <= 200; ++round) {
        int* target = w.host.data();
        ok(clEnqueueNativeKernel(w.q, produce, &target, sizeof target, 0, nullptr, nullptr, 0, nullptr,
                                 nullptr));
        upload(w.q, w.data, w.host.data());
        download(w.q, w.data, result.data());
        sem_post(&go);
        ok(clFinish(w.q));
        require(result[0] == round);
    }
}

SCENARIO(correct, source_is_the_memory_of_a_buffer, "", "") {
    cl_mem over_host = w.buffer(CL_MEM_USE_HOST_PTR, w.host.data());
    launch(w.q, slow_kernel(w, over_host));
    void* view =
        clEnqueueMapBuffer(w.q, over_host, CL_FALSE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, nullptr);
    upload(w.q, w.data, view);
    unmap(w.q, over_host, view);
    require(fetch(w.q, w.data) == slow_steps);
}

SCENARIO(correct, read_enqueued_under_the_lock_of_a_callback, "", "strict impatient") {
    std::mutex mutex;
    for (int round = 1; round <= 20; ++round) {
        cl_event gate = w.gate();
        cl_event* done = w.event();
        launch(w.q, w.bump, {gate}, done);
        ok(clFlush(w.q));
        Callback callback{*done, [&](cl_event) { const std::scoped_lock lock{mutex}; }};
        std::jthread opener;
        {
            const std::scoped_lock lock{mutex};
            // A driver may run the callback inside this call.
            opener = std::jthread{[&] { open(gate); }};
            sleep_ms(2);
            download(w.q, w.data, w.host.data());
        }
        ok(clFinish(w.q));
        callback.await();
        require(w.host[0] == round);
    }
}

SCENARIO(correct, callback_set_under_its_own_lock, "", "strict") {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    cl_event* done = w.event();
    download(w.q, w.data, w.host.data(), {}, done);
    Callback callback{*done, [&](cl_event) { const std::scoped_lock inner{mutex}; }};
    lock.unlock();
    ok(clFlush(w.q));
    callback.await();
}

SCENARIO(correct, callbacks_set_under_their_own_lock_after_a_poll, "", "strict") {
    static std::mutex mutex;
    static sem_t called;
    sem_init(&called, 0, 0);
    const auto count_call = [](cl_event, cl_int, void*) {
        const std::scoped_lock inner{mutex};
        sem_post(&called);
    };
    std::unique_lock lock{mutex};
    cl_event* done = w.event();
    launch(w.q, slow_kernel(w, w.data));
    download(w.q, w.data, w.host.data(), {}, done);
    ok(clFlush(w.q));
    require(status_of(*done) >= CL_COMPLETE);
    for (const cl_int state : {CL_RUNNING, CL_COMPLETE})
        ok(clSetEventCallback(*done, state, count_call, nullptr));
    lock.unlock();
    ok(clFinish(w.q));
    take(called);
    take(called);
}

SCENARIO(correct, buffer_released_under_the_lock_of_its_destructor, "", "strict") {
    static std::mutex mutex;
    static sem_t deleted;
    sem_init(&deleted, 0, 0);
    cl_mem buffer = w.new_buffer(CL_MEM_COPY_HOST_PTR, w.host.data());
    const auto post = [](cl_mem, void*) {
        const std::scoped_lock inner{mutex};
        sem_post(&deleted);
    };
    ok(clSetMemObjectDestructorCallback(buffer, post, nullptr));
    {
        const std::scoped_lock lock{mutex};
        launch(w.q, slow_kernel(w, w.data));
        download(w.q, buffer, w.host.data());
        ok(clReleaseMemObject(buffer));
    }
    ok(clFinish(w.q));
    take(deleted);
}

SCENARIO(correct, callback_blocks_until_that_of_another_queue_has_run, "", "strict") {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    cl_command_queue second = w.queue();
    cl_event* first_done = w.event();
    cl_event* second_done = w.event();
    Ints other{};
    download(w.q, w.data, w.host.data(), {}, first_done);
    Callback blocked{*first_done, [&](cl_event) { const std::scoped_lock inner{mutex}; }};
    ok(clFlush(w.q));
    download(second, w.data, other.data(), {}, second_done);
    Callback free{*second_done};
    ok(clFlush(second));
    free.await();
    lock.unlock();
    blocked.await();
    ok(clFinish(w.q));
    ok(clFinish(second));
}

SCENARIO(correct, several_glances_before_the_wait, "", "strict") {
    cl_kernel slow = slow_kernel(w, w.data);
    for (int job = 0; job < 3; ++job) {
        cl_event* done = w.event();
        launch(w.q, slow, {}, done);
        for (int glance = 0; glance < 10; ++glance) status_of(*done);
        // A loop that ends just as it sees "complete" would be a wait.
        if (status_of(*done) == CL_COMPLETE) status_of(*done);
        wait(*done);
    }
}

SCENARIO(correct, read_enqueued_beside_a_thread_that_blocks_behind_a_gate, "", "patient") {
    cl_event gate = w.gate();
    cl_mem other = w.buffer();
    std::jthread reader = start_blocking([&] { fetch(w.q, other, {gate}); });
    download(w.q, w.data, w.host.data());
    open(gate);
    reader.join();
    ok(clFinish(w.q));
}

SCENARIO(correct, callbacks_outlive_many_released_events, "", "") {
    static sem_t called;
    sem_init(&called, 0, 0);
    cl_event gate = w.gate();
    std::vector<cl_event> events(400);
    for (cl_event& event : events) launch(w.q, w.bump, {gate}, &event);
    for (cl_event event : events) {
        const auto ask = [](cl_event given, cl_int, void*) {
            answer_to<cl_command_type>(clGetEventInfo, given, CL_EVENT_COMMAND_TYPE);
            sem_post(&called);
        };
        ok(clSetEventCallback(event, CL_COMPLETE, ask, nullptr));
        ok(clReleaseEvent(event));
    }
    ok(clFlush(w.q));
    open(gate);
    ok(clFinish(w.q));
    for (std::size_t i = 0; i < events.size(); ++i) take(called);
}

SCENARIO(correct, deletion_awaited_while_many_other_events_are_held, "", "strict") {
    sem_t deleted;
    cl_mem buffer = w.new_buffer();
    post_on_deletion(buffer, deleted);
    cl_kernel kernel = w.new_kernel("bump", {buffer});
    std::vector<cl_event> events(400);
    for (std::size_t i = 0; i < events.size(); ++i) {
        launch(w.q, i < 350 ? w.bump : kernel, {}, &events[i]);
        wait(events[i]);
    }
    for (; events.size() > 350; events.pop_back()) ok(clReleaseEvent(events.back()));
    ok(clReleaseKernel(kernel));
    ok(clReleaseMemObject(buffer));
    take(deleted);
    for (cl_event event : events) ok(clReleaseEvent(event));
}

SCENARIO(correct, deletion_awaited, "", "strict") {
    sem_t deleted;
    cl_mem buffer = w.new_buffer();
    post_on_deletion(buffer, deleted);
    const cl_buffer_region region{0, 256};
    std::array<cl_mem, 2> parts{};
    for (cl_mem& part : parts)
        part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
    cl_kernel kernel = w.new_kernel("bump", {buffer});
    cl_event done = nullptr;
    launch(w.q, kernel, {}, &done);
    ok(clFinish(w.q));
    ok(clReleaseMemObject(parts[0]));
    ok(clReleaseKernel(kernel));
    ok(clReleaseMemObject(buffer));
    ok(clReleaseMemObject(parts[1]));
    ok(clReleaseEvent(done));
    take(deleted);
}

SCENARIO(correct, deletion_of_a_context_awaited, "", "") {
    static sem_t deleted;
    sem_init(&deleted, 0, 0);
    cl_context context = clCreateContext(nullptr, 1, &w.device, nullptr, nullptr, nullptr);
    needs(clSetContextDestructorCallback(
              context, [](cl_context, void*) { sem_post(&deleted); }, nullptr) == CL_SUCCESS);
    cl_command_queue queue = clCreateCommandQueue(context, w.device, 0, nullptr);
    std::vector<cl_event> events(400);
    for (cl_event& event : events) ok(clEnqueueMarker(queue, &event));
    ok(clFinish(queue));
    ok(clReleaseCommandQueue(queue));
    ok(clReleaseContext(context));
    for (cl_event event : events) ok(clReleaseEvent(event));
    take(deleted);
}

SCENARIO(correct, large_buffers_one_at_a_time, "", "") {
    for (int i = 0; i < 3; ++i) ok(clReleaseMemObject(w.new_buffer(0, nullptr, 1 << 20)));
}

SCENARIO(correct, large_buffers_two_at_a_time, "", "") {
    for (int i = 0; i < 2; ++i) w.buffer(0, nullptr, 1 << 20);
}

SCENARIO(correct, program_built_again, "", "") {
    cl_program program = w.new_program("kernel void run(global int* out) { *out = VALUE; }");
    for (const int value : {1, 2}) {
        ok(clBuildProgram(program, 0, nullptr, value == 1 ? "-DVALUE=1" : "-DVALUE=2", nullptr, nullptr));
        cl_kernel kernel = clCreateKernel(program, "run", nullptr);
        ok(clSetKernelArg(kernel, 0, sizeof w.data, &w.data));
        cl_event done = nullptr;
        launch(w.q, kernel, {}, &done);
        require(fetch(w.q, w.data) == value);
        // A driver may let go of the kernel a moment after the wait.
        await([&] { return answer_to<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT) == 1; });
        ok(clReleaseEvent(done));
        ok(clReleaseKernel(kernel));
    }
    ok(clReleaseProgram(program));
}

SCENARIO(correct, references_counted, "", "") {
    const auto references = [&] {
        return answer_to<cl_uint>(clGetContextInfo, w.context, CL_CONTEXT_REFERENCE_COUNT);
    };
    const cl_uint before = references();
    ok(clReleaseMemObject(w.new_buffer()));
    ok(clReleaseCommandQueue(w.new_queue()));
    require(references() == before);
}

SCENARIO(correct, events_profiled_much_later, "", "") {
    cl_command_queue queue = w.queue(CL_QUEUE_PROFILING_ENABLE);
    const auto time_of = [](cl_event event) {
        return answer_to<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
    };
    std::vector<std::pair<cl_event, cl_ulong>> log(1000);
    for (auto& [event, time] : log) {
        launch(queue, w.bump, {}, &event);
        wait(event);
        time = time_of(event);
    }
    for (const auto& [event, time] : log) {
        require(time_of(event) == time);
        ok(clReleaseEvent(event));
    }
}

SCENARIO(correct, many_events_in_flight_on_several_threads, "", "") {
    const auto work = [&](cl_command_queue queue, cl_mem buffer) {
        std::vector<cl_event> ring(400);
        for (std::size_t i = 0; i < 3000; ++i) {
            cl_event& event = ring[i % ring.size()];
            if (event) wait(event);
            if (event) ok(clReleaseEvent(event));
            fill(queue, buffer, i % count * sizeof(int), sizeof(int), {}, &event);
        }
        ok(clWaitForEvents(ring.size(), ring.data()));
        for (cl_event event : ring) ok(clReleaseEvent(event));
    };
    const std::jthread first{work, w.q, w.buffer()};
    const std::jthread second{work, w.q, w.buffer()};
    const std::jthread third{work, w.unordered_queue(), w.buffer()};
}

SCENARIO(correct, work_finished_by_an_exit_handler, "", "strict") {
    static cl_command_queue queue = w.new_queue();
    static cl_mem buffer = w.new_buffer();
    static int* view = map(queue, buffer, CL_MAP_WRITE);
    fill(queue, w.data);
    std::atexit([] {
        *view = 1;
        unmap(queue, buffer, view);
        ok(clFinish(queue));
        ok(clReleaseMemObject(buffer));
        ok(clReleaseCommandQueue(queue));
    });
}
