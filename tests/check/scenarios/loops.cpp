// Faults in the midst of launch loops, which the checker notes in shorthand.
#include <atomic>
#include <thread>

#include "scenarios/scenario.hpp"

namespace {

constexpr int rounds = 100;

cl_int bump(cl_command_queue queue, cl_kernel kernel, cl_event* event = nullptr, std::size_t group = 1) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, &group, 0, nullptr, event);
}

}  // namespace

SCENARIO(loop, swaps_its_buffers_and_releases_each_event_a_round_later, "", "strict") {
    std::array buffers{w.data, w.buffer()};
    for (cl_mem buffer : buffers) fill(w.q, buffer);
    const int before = fetch(w.q, buffers[1]);
    cl_event done = nullptr;
    for (int round = 0; round < rounds; ++round) {
        cl_event previous = done;
        ok(clSetKernelArg(w.bump, 0, sizeof(cl_mem), &buffers.at(round % 2)));
        ok(bump(w.q, w.bump, &done));
        if (previous) ok(clReleaseEvent(previous));
    }
    ok(clFlush(w.q));
    require(fetch(w.queue(), buffers[1], {done}) == before + (rounds / 2));
    ok(clReleaseEvent(done));
}

SCENARIO(loop, event_of_an_early_round_is_used_after_its_release, "error[use-after-release]", "strict") {
    std::array<cl_event, rounds> events{};
    for (cl_event& event : events) {
        ok(bump(w.q, w.bump, &event));
        ok(clReleaseEvent(event));
    }
    ok(clFinish(w.q));
    clWaitForEvents(1, &events[rounds / 2]);  // here
}

REPORTS(loop, event_is_released_twice, "error[use-after-release]") {
    for (int round = 0; round < rounds; ++round) {
        cl_event done = nullptr;
        ok(bump(w.q, w.bump, &done));
        for (int times = round == rounds / 2 ? 2 : 1; times > 0; --times) clReleaseEvent(done);  // here
    }
}

REPORTS(loop, one_event_is_leaked, "error[leak]") {
    for (int round = 0; round < rounds; ++round) {
        cl_event done = nullptr;
        ok(bump(w.q, w.bump, &done));  // here
        if (round != rounds / 2) ok(clReleaseEvent(done));
    }
}

SCENARIO(loop, another_thread_releases_its_buffer, "error[released-kernel-arg]", "dies") {
    cl_mem buffer = w.new_buffer();
    cl_kernel kernel = w.kernel("bump", {buffer});
    for (int round = 0; round < rounds; ++round) {
        if (round == rounds - 1) std::jthread{[&] { ok(clReleaseMemObject(buffer)); }};
        bump(w.q, kernel);  // here
    }
}

REPORTS(loop, another_queue_waits_only_for_an_early_round, "warning[race]") {
    cl_command_queue other = w.queue();
    cl_event* early = w.event();
    for (int round = 0; round < rounds; ++round) ok(bump(w.q, w.bump, round == rounds - 2 ? early : nullptr));
    ok(clFlush(w.q));
    fill(other, w.data, 0, bytes, {*early});  // here
}

REPORTS(loop, one_launch_fails, "warning[failed-call]") {
    for (int round = 0; round < rounds; ++round) {
        const cl_uint dimensions = round == rounds / 2 ? 0 : 1;
        clEnqueueNDRangeKernel(w.q, w.bump, dimensions, {}, &count, {}, 0, {}, {});  // here
    }
}

REPORTS(loop, one_argument_is_refused, "warning[failed-call]") {
    cl_kernel stamp = w.kernel("stamp", {w.data});
    const cl_ulong value = 1;
    for (int round = 0; round < rounds; ++round) {
        const std::size_t size = round == rounds - 1 ? 3 : sizeof value;
        if (clSetKernelArg(stamp, 1, size, &value) == CL_SUCCESS) launch(w.q, stamp);  // here
    }
}

REPORTS(loop, argument_is_read_from_a_pending_download, "error[host-race]") {
    cl_kernel stamp = w.kernel("stamp", {w.buffer()});
    cl_command_queue other = w.queue();
    ok(clFinish(w.q));
    for (int round = 0; round < rounds; ++round) {
        if (round == rounds - 1) download(other, w.data, w.host.data());
        ok(clSetKernelArg(stamp, 1, sizeof(cl_ulong), w.host.data()));  // here
        ok(bump(w.q, stamp));
    }
}

SILENT(loop, threads_launch_while_another_flushes_their_queues) {
    struct Lane {
        cl_command_queue queue;
        cl_mem buffer;
        cl_kernel kernel;
    };
    std::array<Lane, 4> lanes{};
    for (Lane& lane : lanes) {
        lane = {w.queue(), w.buffer(), w.kernel("bump")};
        fill(lane.queue, lane.buffer);
    }
    const int before = fetch(lanes[0].queue, lanes[0].buffer);
    std::atomic<int> running = lanes.size();
    std::vector<std::jthread> threads;
    threads.reserve(lanes.size());
    for (const Lane& lane : lanes) {
        threads.emplace_back([&] {
            for (int round = 0; round < 20 * rounds; ++round) {
                cl_event done = nullptr;
                ok(clSetKernelArg(lane.kernel, 0, sizeof(cl_mem), &lane.buffer));
                ok(bump(lane.queue, lane.kernel, &done, 64));
                ok(clReleaseEvent(done));
            }
            require(fetch(lane.queue, lane.buffer) == before + (20 * rounds));
            --running;
        });
    }
    for (std::size_t turn = 0; running > 0; ++turn) {
        ok(clFlush(lanes.at(turn % lanes.size()).queue));
        std::this_thread::sleep_for(std::chrono::microseconds{50});
    }
}

SILENT(loop, callback_queries_its_released_event_at_an_address_that_the_loop_had) {
    cl_command_queue other = w.queue();
    cl_mem buffer = w.buffer();
    const auto query = [](cl_event event, cl_int, void* done) {
        require(status_of(event) == CL_COMPLETE);
        ++*static_cast<std::atomic<int>*>(done);
    };
    constexpr int enough_for_reuse = 3000;
    std::atomic<int> done = 0;
    for (int round = 0; round < enough_for_reuse; ++round) {
        cl_event event = nullptr;
        ok(bump(w.q, w.bump, &event, 64));
        ok(clReleaseEvent(event));
        fill(other, buffer, 0, bytes, {}, &event);
        ok(clSetEventCallback(event, CL_COMPLETE, query, &done));
        ok(clReleaseEvent(event));
        ok(clFinish(other));
    }
    while (done < enough_for_reuse) sleep_ms(1);
}

REPORTS(loop, kernel_is_leaked_every_tenth_round, "error[leak]") {
    for (int round = 0; round < rounds; ++round) {
        if (round % 10 == 9) w.new_kernel("bump");  // here
        ok(bump(w.q, w.bump));
    }
}

REPORTS(loop, a_smaller_buffer_joins_late, "*[kernel-out-of-bounds]") {
    cl_mem small = w.buffer(0, nullptr, bytes / 2);
    cl_kernel stamp = w.kernel("stamp");
    for (int round = 0; round < rounds; ++round) {
        // The launch cache has the small one by then, from the other kernel.
        const cl_ulong tag = 0;
        ok(clSetKernelArg(stamp, 0, sizeof(cl_mem), &small));
        ok(clSetKernelArg(stamp, 1, sizeof tag, &tag));
        const std::size_t one = 1;
        ok(clEnqueueNDRangeKernel(w.q, stamp, 1, nullptr, &one, nullptr, 0, nullptr, nullptr));
        ok(clSetKernelArg(w.bump, 0, sizeof(cl_mem), round == rounds - 1 ? &small : &w.data));
        ok(bump(w.q, w.bump));
    }
    ok(clFinish(w.q));
}
