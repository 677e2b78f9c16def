// race, unsynchronized-poll between commands, and kernel-arg-race.
#include <mutex>
#include <thread>

#include "scenarios/scenario.hpp"

namespace {

using Triple = std::array<std::size_t, 3>;

/// Writes a column of 16 bytes in each of 8 rows that are 128 bytes apart.
void write_column(World& w, cl_command_queue queue, std::size_t x) {
    ok(clEnqueueWriteBufferRect(queue, w.data, CL_FALSE, Triple{x, 0, 0}.data(), Triple{}.data(),
                                Triple{16, 8, 1}.data(), 128, 0, 0, 0, w.host.data(), 0, nullptr, nullptr));
}

void write_tile(World& w, cl_command_queue queue, cl_mem image, std::size_t x, std::size_t y) {
    ok(clEnqueueWriteImage(queue, image, CL_FALSE, Triple{x, y, 0}.data(), Triple{8, 8, 1}.data(), 0, 0,
                           w.host.data(), 0, nullptr, nullptr));
}

}  // namespace

SCENARIO(race, two_fills_share_one_int, "error[race]", "strict") {
    fill(w.q, w.data, 0, 132);
    fill(w.queue(), w.data, 128, 128);  // here
}

SILENT(race, two_fills_adjoin) {
    fill(w.q, w.data, 0, 128);
    fill(w.queue(), w.data, 128, 128);
}

REPORTS(race, sub_buffer_and_its_parent, "error[race]") {
    fill(w.q, w.part(w.data, 2048, 1024), 0, 4);
    fill(w.queue(), w.data, 2048, 4);  // here
}

REPORTS(race, rectangles_share_a_byte_in_each_row, "error[race]") {
    write_column(w, w.q, 0);
    write_column(w, w.queue(), 15);  // here
}

SILENT(race, rectangles_interleave) {
    write_column(w, w.q, 0);
    write_column(w, w.queue(), 16);
}

REPORTS(race, image_tiles_share_a_corner, "error[race]") {
    cl_mem image = w.image();
    write_tile(w, w.q, image, 0, 0);
    write_tile(w, w.queue(), image, 7, 7);  // here
}

SILENT(race, image_tiles_side_by_side) {
    cl_mem image = w.image();
    write_tile(w, w.q, image, 0, 0);
    write_tile(w, w.queue(), image, 8, 0);
}

REPORTS(race, image_over_a_buffer, "error[race]") {
    const cl_image_format format{CL_RGBA, CL_SIGNED_INT8};
    cl_image_desc shape{CL_MEM_OBJECT_IMAGE1D_BUFFER, count};
    shape.buffer = w.data;
    cl_mem image = w.own(clCreateImage(w.context, 0, &format, &shape, nullptr, nullptr));
    fill(w.q, w.data, 40, 4);
    const Triple pixel{10, 0, 0};
    const Triple one{1, 1, 1};
    int value = 0;
    clEnqueueReadImage(w.queue(), image, CL_TRUE, pixel.data(), one.data(), 0, 0, &value, 0, {}, {});  // here
}

REPORTS(race, two_reads_into_one_array, "error[race]") {
    download(w.q, w.data, w.host.data());
    download(w.queue(), w.buffer(), w.host.data());  // here
}

REPORTS(race, kernel_may_write, "warning[race]") {
    launch(w.q, w.bump);
    fetch(w.queue(), w.data);  // here
}

REPORTS(race, map_overtakes_a_fill, "error[race]") {
    fill(w.q, w.data);
    cl_command_queue second = w.queue();
    unmap(second, w.data, map(second, w.data, CL_MAP_READ));  // here
}

SILENT(race, kernels_read_by_qualifier_or_by_flag) {
    launch(w.q, w.kernel("twice", {w.data, w.buffer()}));
    launch(w.queue(), w.kernel("twice", {w.data, w.buffer()}));
    cl_mem table = w.buffer(CL_MEM_READ_ONLY);
    cl_program program = w.new_program("kernel void peek(global int* table) {}");
    ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    cl_kernel peek = clCreateKernel(program, "peek", nullptr);
    ok(clSetKernelArg(peek, 0, sizeof table, &table));
    launch(w.q, peek);
    launch(w.queue(), peek);
    ok(clReleaseKernel(peek));
    ok(clReleaseProgram(program));
}

SILENT(race, one_buffer_twice_in_one_launch) {
    launch(w.unordered_queue(), w.kernel("twice", {w.data, w.data}));
}

REPORTS(race, barrier_with_a_list_waits_only_for_it, "error[race]") {
    cl_command_queue queue = w.unordered_queue();
    cl_event* other = w.event();
    fill(queue, w.data);
    fill(queue, w.buffer(), 0, bytes, {}, other);
    ok(clEnqueueBarrierWithWaitList(queue, 1, other, nullptr));
    fetch(queue, w.data);  // here
}

SILENT(race, ordered_by_a_barrier_and_by_a_markers_event) {
    cl_command_queue queue = w.unordered_queue();
    fill(queue, w.data);
    ok(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
    launch(queue, w.bump);
    cl_event* all = w.event();
    ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, all));
    require(fetch(queue, w.data, {*all}) == 8);
}

SILENT(race, ordered_by_a_wait_on_another_thread) {
    fill(w.q, w.data);
    std::thread{clFinish, w.q}.join();
    fetch(w.queue(), w.data);
}

SCENARIO(race, ordered_by_a_callback_that_sets_a_user_event, "", "strict") {
    cl_event relay = w.gate();
    cl_event* filled = w.event();
    cl_command_queue second = w.queue();
    launch(second, w.bump, {relay});
    fill(w.q, w.data, 0, bytes, {}, filled);
    Callback callback{*filled, [&](cl_event) { open(relay); }};
    ok(clFlush(w.q));
    require(fetch(second, w.data) == 8);
    callback.await();
}

SILENT(race, ordered_behind_another_threads_blocking_write) {
    cl_event gate = w.gate();
    const std::jthread writer = start_blocking(
        [&] { ok(clEnqueueWriteBuffer(w.q, w.data, CL_TRUE, 0, bytes, w.host.data(), 1, &gate, nullptr)); });
    cl_event* behind = w.event();
    ok(clEnqueueMarkerWithWaitList(w.q, 0, nullptr, behind));
    ok(clFlush(w.q));
    launch(w.queue(), w.bump, {*behind});
    open(gate);
}

REPORTS(race, user_event_set_without_a_wait, "error[race]") {
    cl_event gate = w.gate();
    fill(w.q, w.data);
    fill(w.queue(), w.data, 0, bytes, {gate});  // here
    open(gate);
}

REPORTS(unsynchronized_poll, orders_two_queues, "warning[unsynchronized-poll]") {
    cl_event* filled = w.event();
    fill(w.q, w.data, 0, bytes, {}, filled);
    ok(clFlush(w.q));
    poll(*filled);
    fetch(w.queue(), w.data);  // here
}

SILENT(unsynchronized_poll, followed_by_a_wait) {
    cl_event* filled = w.event();
    fill(w.q, w.data, 0, bytes, {}, filled);
    ok(clFlush(w.q));
    poll(*filled);
    wait(*filled);
    fetch(w.queue(), w.data);
}

REPORTS(kernel_arg_race, value_replaced_before_its_launch, "warning[kernel-arg-race]") {
    cl_mem other = w.buffer();
    ok(clSetKernelArg(w.bump, 0, sizeof w.data, &w.data));  // here
    std::thread{[&] {
        ok(clSetKernelArg(w.bump, 0, sizeof other, &other));
        launch(w.q, w.bump);
    }}.join();
    launch(w.q, w.bump);
}

SILENT(kernel_arg_race, default_replaced_by_a_thread_that_only_sets_up) {
    cl_mem other = w.buffer();
    ok(clSetKernelArg(w.bump, 0, sizeof w.data, &w.data));
    std::thread{[&] { ok(clSetKernelArg(w.bump, 0, sizeof other, &other)); }}.join();
    launch(w.q, w.bump);
}

SILENT(kernel_arg_race, handed_over_or_set_to_the_same_value) {
    cl_mem other = w.buffer();
    ok(clSetKernelArg(w.bump, 0, sizeof other, &other));
    std::thread{[&] { launch(w.q, w.bump); }}.join();
    std::thread{[&] { ok(clSetKernelArg(w.bump, 0, sizeof other, &other)); }}.join();
    launch(w.q, w.bump);
}

SILENT(kernel_arg_race, shared_under_a_lock) {
    std::mutex mutex;
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int t = 0; t < 4; ++t) {
        threads.emplace_back([&, queue = w.queue(), mine = w.buffer()] {
            for (int i = 0; i < 200; ++i) {
                const std::scoped_lock lock{mutex};
                ok(clSetKernelArg(w.bump, 0, sizeof mine, &mine));
                launch(queue, w.bump);
            }
        });
    }
}
