// Frames of 16 MiB go up, through a kernel and down. Three are under way at a time, and each result is
// a later frame's input, so the final values show that all of them were done.
#include "workload.hpp"

#include <algorithm>
#include <array>

namespace {

constexpr std::size_t frame_bytes = 16 << 20;
constexpr std::size_t frame_size = frame_bytes / sizeof(unsigned);
constexpr std::size_t frame_slots = 3;

/// `start(slot)` sends off a slot's frame, and `await(slot)` gives it once it is back.
void measure_frames(benchmark::State& state, auto start, auto await) {
    constexpr unsigned rounds = 16;
    const auto run_batch = [&] {
        for (std::size_t frame = 0; frame < rounds * frame_slots; ++frame) {
            await(frame % frame_slots);
            start(frame % frame_slots);
        }
        for (std::size_t slot = 0; slot < frame_slots; ++slot) await(slot);
    };
    run_batch();
    for (auto _ : state) run_batch();
    state.SetItemsProcessed(static_cast<std::int64_t>(state.iterations() * rounds * frame_slots));

    const auto expected = (state.iterations() + 1) * rounds;
    for (std::size_t slot = 0; slot < frame_slots; ++slot) {
        const unsigned* values = await(slot);
        if (std::count(values, values + frame_size, expected) != frame_size)
            throw std::runtime_error("wrong result");
    }
}

struct raw_slot {
    cl_command_queue queue;
    unsigned* host;
    cleat::owned<cl_mem> device = create_raw_buffer(frame_bytes);
    cleat::owned<cl_event> back;
};

void measure_raw_frames(benchmark::State& state, const workload& work, std::vector<raw_slot>& slots) {
    cl_kernel kernel = work.add.native();
    const unsigned amount = 1;
    require_success(clSetKernelArg(kernel, 1, sizeof amount, &amount));
    const auto start = [&](std::size_t index) {
        raw_slot& slot = slots[index];
        cl_mem device = slot.device.get();
        cl_event back = nullptr;
        require_success(clEnqueueWriteBuffer(slot.queue, device, CL_FALSE, 0, frame_bytes, slot.host, 0,
                                             nullptr, nullptr));
        require_success(clSetKernelArg(kernel, 0, sizeof device, &device));
        require_success(clEnqueueNDRangeKernel(slot.queue, kernel, 1, nullptr, &frame_size, nullptr, 0,
                                               nullptr, nullptr));
        require_success(
            clEnqueueReadBuffer(slot.queue, device, CL_FALSE, 0, frame_bytes, slot.host, 0, nullptr, &back));
        require_success(clFlush(slot.queue));
        slot.back = cleat::adopt(back);
    };
    const auto await = [&](std::size_t index) {
        if (cl_event back = slots[index].back.get()) require_success(clWaitForEvents(1, &back));
        return slots[index].host;
    };
    measure_frames(state, start, await);
}

void frames_pageable(benchmark::State& state) {
    const workload work;
    std::vector frames(frame_slots, std::vector(frame_size, 0U));
    std::vector<raw_slot> slots;
    slots.reserve(frame_slots);
    for (auto& frame : frames) slots.push_back({work.queue.native(), frame.data()});
    measure_raw_frames(state, work, slots);
}

void frames_pinned(benchmark::State& state) {
    const workload work;
    std::array<cleat::queue, frame_slots> queues;
    std::array<cleat::owned<cl_mem>, frame_slots> pinned;
    std::vector<raw_slot> slots;
    for (std::size_t index = 0; index < frame_slots; ++index) {
        queues[index] = cleat::queue{work.ctx};
        pinned[index] = create_raw_buffer(frame_bytes, CL_MEM_ALLOC_HOST_PTR);
        cl_int status = CL_SUCCESS;
        void* host =
            clEnqueueMapBuffer(queues[index].native(), pinned[index].get(), CL_TRUE,
                               CL_MAP_READ | CL_MAP_WRITE, 0, frame_bytes, 0, nullptr, nullptr, &status);
        require_success(status);
        slots.push_back({queues[index].native(), static_cast<unsigned*>(host)});
        std::fill_n(slots.back().host, frame_size, 0U);
    }
    measure_raw_frames(state, work, slots);
    for (std::size_t index = 0; index < frame_slots; ++index) {
        const raw_slot& slot = slots[index];
        require_success(
            clEnqueueUnmapMemObject(slot.queue, pinned[index].get(), slot.host, 0, nullptr, nullptr));
        require_success(clFinish(slot.queue));
    }
}

/// One queue, and nothing done for the sake of overlap. Unless it `KeepsFrames`, each frame is given away
/// and its result is a new one.
template <bool KeepsFrames>
void measure_cleat_frames(benchmark::State& state, auto new_frame) {
    using frame = decltype(new_frame());
    const workload work;
    std::array<frame, frame_slots> frames;
    std::array<cleat::future<frame>, frame_slots> under_way;
    for (frame& each : frames) {
        each = new_frame();
        std::fill(each.begin(), each.end(), 0U);
    }
    const auto start = [&](std::size_t slot) {
        cleat::buffer<unsigned> data;
        if constexpr (KeepsFrames) {
            data = work.queue.upload(frames[slot]);
        } else {
            data = work.queue.upload(std::move(frames[slot]));
        }
        work.queue.run(work.add, frame_size, data, 1U);
        under_way[slot] = work.queue.download(data, KeepsFrames ? std::move(frames[slot]) : new_frame());
    };
    const auto await = [&](std::size_t slot) {
        if (under_way[slot]) frames[slot] = std::exchange(under_way[slot], {}).get();
        return frames[slot].data();
    };
    measure_frames(state, start, await);
}

void frames_cleat(benchmark::State& state) {
    measure_cleat_frames<false>(state, [] { return cleat::host_array<unsigned>{bench_context, frame_size}; });
}

/// The same three vectors throughout, as in `pageable`.
void frames_cleat_vector(benchmark::State& state) {
    measure_cleat_frames<true>(state, [] { return std::vector<unsigned>(frame_size); });
}

/// More work than the others: a vector is allocated, cleared and freed for each frame.
void frames_cleat_new_vectors(benchmark::State& state) {
    measure_cleat_frames<false>(state, [] { return std::vector<unsigned>(frame_size); });
}

}  // namespace

BENCHMARK(frames_pageable)->Name("frames/pageable")->UseRealTime();
BENCHMARK(frames_pinned)->Name("frames/pinned")->UseRealTime();
BENCHMARK(frames_cleat)->Name("frames/cleat")->UseRealTime();
BENCHMARK(frames_cleat_vector)->Name("frames/cleat_vector")->UseRealTime();
BENCHMARK(frames_cleat_new_vectors)->Name("frames/cleat_new_vectors")->UseRealTime();
