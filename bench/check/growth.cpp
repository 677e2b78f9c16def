// Correct programs whose checking could cost the square of their size. `scripts/bench scaling` runs each at
// two sizes.
#include <atomic>
#include <cstdio>
#include <map>
#include <string>

#include "scenarios/world.hpp"

namespace {

constexpr std::size_t small = 64;

cl_mem small_buffer(World& w) { return w.buffer(CL_MEM_READ_WRITE, nullptr, small); }

cl_event filled(World& w, cl_command_queue queue, cl_mem buffer, const Events& after = {}) {
    cl_event* event = w.event();
    fill(queue, buffer, 0, small, after, event);
    ok(clFlush(queue));
    return *event;
}

template <bool polls>
void from_unordered_queue(World& w, std::size_t size) {
    cl_command_queue producer = w.unordered_queue();
    for (std::size_t i = 0; i < size; ++i) {
        cl_mem item = small_buffer(w);
        cl_event consumed = filled(w, w.q, item, {filled(w, producer, item)});
        if (polls) poll(consumed, 0);
    }
}

void queue_for_each_step(World& w, std::size_t size) {
    Events last;
    for (std::size_t i = 0; i < size; ++i) {
        cl_command_queue queue = w.new_queue();
        last = {filled(w, queue, w.data, last)};
        ok(clReleaseCommandQueue(queue));
    }
    wait(last.front());
}

void live_queues(World& w, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) {
        ok(clEnqueueCopyBuffer(w.queue(), w.data, small_buffer(w), 0, 0, small, 0, nullptr, nullptr));
    }
}

void windows(World& w, std::size_t size) {
    const std::vector<int> signal(size + count);
    for (std::size_t i = 0; i < size; ++i) upload(w.q, w.buffer(), &signal[i]);
    ok(clFinish(w.q));
}

void columns(World& w, std::size_t size) {
    constexpr std::size_t rows = small / sizeof(int);
    const std::vector<int> matrix(rows * size);
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> column{sizeof(int), rows, 1};
    for (std::size_t i = 0; i < size; ++i) {
        ok(clEnqueueWriteBufferRect(w.q, small_buffer(w), CL_FALSE, origin.data(), origin.data(),
                                    column.data(), 0, 0, size * sizeof(int), 0, &matrix[i], 0, nullptr,
                                    nullptr));
    }
    ok(clFinish(w.q));
}

void held_callbacks(World& w, std::size_t size) {
    static std::atomic<std::size_t> called = 0;
    const std::array queues{w.queue(), w.queue()};
    for (std::size_t i = 0; i < size; ++i) {
        cl_event* marker = w.event();
        ok(clEnqueueMarkerWithWaitList(queues.at(2 * i / size), 0, nullptr, marker));
        ok(clSetEventCallback(*marker, CL_COMPLETE, [](cl_event, cl_int, void*) { ++called; }, nullptr));
    }
    ok(clFinish(queues[1]));
    ok(clFinish(queues[0]));
    while (called < size) sleep_ms(1);
}

void open_maps(World& w, std::size_t size) {
    cl_mem buffer = w.buffer(CL_MEM_READ_WRITE, nullptr, size * small);
    std::vector<int*> views(size);
    for (std::size_t i = 0; i < size; ++i) views[i] = map(w.q, buffer, CL_MAP_WRITE, i * small, small);
    for (int* view : views) unmap(w.q, buffer, view);
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)(World&, std::size_t)> loads{
        {"fan-in", from_unordered_queue<false>},
        {"polled-stream", from_unordered_queue<true>},
        {"queue-for-each-step", queue_for_each_step},
        {"live-queues", live_queues},
        {"windows", windows},
        {"columns", columns},
        {"held-callbacks", held_callbacks},
        {"open-maps", open_maps}};
    if (argc != 3 || !loads.contains(argv[1])) {
        for (const auto& [name, load] : loads) std::puts(name.c_str());
        return argc == 1 ? 0 : 2;
    }
    World world;
    loads.at(argv[1])(world, std::stoul(argv[2]));
}
