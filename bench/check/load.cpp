// Plain OpenCL loads, to run with and without the checker.
//   cleat-check-load LOAD COMMANDS
// Prints the calling thread's CPU nanoseconds for a command (in the median batch), the wall seconds,
// the KiB that resident memory grew by after the first tenth, and the device's name.
#include <CL/cl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "device.hpp"

namespace {

constexpr long batch_size = 500;
constexpr std::size_t range_count = 100'000;
constexpr std::size_t items = 64;

double thread_ns() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (static_cast<double>(time.tv_sec) * 1e9) + static_cast<double>(time.tv_nsec);
}

long resident_kib() {
    long size = 0;
    long pages = 0;
    std::ifstream{"/proc/self/statm"} >> size >> pages;
    return pages * getpagesize() / 1024;
}

struct Measure {
    double command_ns = 0;
    long growth_kib = 0;
};

/// One thread's queues, buffer and kernel.
struct Work {
    Work(const Device& its_device, std::size_t queue_count, cl_command_queue_properties properties = 0)
        : device{its_device},
          data{clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, range_count * sizeof(int),
                              std::vector<int>(range_count).data(), nullptr)},
          bump{clCreateKernel(device.program, "bump", nullptr)} {
        while (queues.size() < queue_count)
            queues.push_back(clCreateCommandQueue(device.context, device.id, properties, nullptr));
    }
    Work(const Work&) = delete;
    Work& operator=(const Work&) = delete;
    ~Work() {
        if (last) clReleaseEvent(last);
        for (const cl_command_queue queue : queues) clReleaseCommandQueue(queue);
        clReleaseKernel(bump);
        clReleaseMemObject(data);
    }

    /// Sets the argument, launches with an event, and releases the event.
    void launch() const {
        cl_event done = nullptr;
        ok(clSetKernelArg(bump, 0, sizeof data, &data));
        ok(clEnqueueNDRangeKernel(queues[0], bump, 1, nullptr, &items, nullptr, 0, nullptr, &done));
        ok(clReleaseEvent(done));
    }

    /// The same with the previous launch in the wait list.
    void launch_after_last(std::size_t queue) {
        cl_event done = nullptr;
        ok(clSetKernelArg(bump, 0, sizeof data, &data));
        ok(clEnqueueNDRangeKernel(queues[queue], bump, 1, nullptr, &items, nullptr, last ? 1 : 0,
                                  last ? &last : nullptr, &done));
        if (last) ok(clReleaseEvent(last));
        last = done;
    }

    void fill(std::size_t queue, long range) const {
        const int value = 1;
        const std::size_t offset = static_cast<std::size_t>(range) % range_count * sizeof value;
        ok(clEnqueueFillBuffer(queues[queue], data, &value, sizeof value, offset, sizeof value, 0, nullptr,
                               nullptr));
    }

    void finish() const {
        for (const cl_command_queue queue : queues) ok(clFlush(queue));
        for (const cl_command_queue queue : queues) ok(clFinish(queue));
    }

    /// A gated batch waits behind a user event, so that the driver's threads don't disturb the timing.
    Measure run(long commands, long batches_between_waits, bool gated,
                const std::function<void(long)>& command) const {
        const long batches = std::max(commands / batch_size, 1L);
        std::vector<double> times(batches);
        long settled = 0;
        for (long batch = 0; batch < batches; ++batch) {
            cl_event gate = gated ? clCreateUserEvent(device.context, nullptr) : nullptr;
            if (gate) ok(clEnqueueBarrierWithWaitList(queues[0], 1, &gate, nullptr));
            const double start = thread_ns();
            for (long i = 0; i < batch_size; ++i) command((batch * batch_size) + i);
            times[batch] = (thread_ns() - start) / batch_size;
            if (gate) ok(clSetUserEventStatus(gate, CL_COMPLETE));
            if (gate) ok(clReleaseEvent(gate));
            if ((batch + 1) % batches_between_waits == 0) finish();
            if (batch == std::max(batches / 10, batches_between_waits - 1)) settled = resident_kib();
        }
        finish();
        std::ranges::sort(times);
        return {times[times.size() / 2], settled == 0 ? 0 : resident_kib() - settled};
    }

    const Device& device;
    cl_mem data;
    cl_kernel bump;
    std::vector<cl_command_queue> queues;
    cl_event last = nullptr;
};

Measure launches(const Device& device, long commands, bool gated) {
    const Work work{device, 1};
    return work.run(commands, 1, gated, [&](long) { work.launch(); });
}

Measure threads(const Device& device, long commands) {
    std::array<Measure, 8> measures;
    {
        std::vector<std::jthread> all;
        all.reserve(measures.size());
        for (Measure& measure : measures)
            all.emplace_back([&] { measure = launches(device, commands / 8, true); });
    }
    std::ranges::sort(measures, {}, &Measure::command_ns);
    return measures[measures.size() / 2];
}

/// One chain of launches that passes through the queues in turn.
Measure chain(const Device& device, long commands, std::size_t queue_count) {
    Work work{device, queue_count};
    return work.run(commands, 1, true, [&](long i) { work.launch_after_last(i % queue_count); });
}

/// 100,000 ranges of one buffer, all pending at once.
Measure ranges(const Device& device, long commands, std::size_t queue_count,
               cl_command_queue_properties properties) {
    const Work work{device, queue_count, properties};
    return work.run(commands, range_count / batch_size, false,
                    [&](long i) { work.fill(i % queue_count, i); });
}

Measure uploads(const Device& device, long commands) {
    const Work work{device, 1};
    const std::vector<int> source(range_count);
    return work.run(commands, 1, false, [&](long i) {
        const std::size_t first = static_cast<std::size_t>(i) * items % (range_count - items);
        ok(clEnqueueWriteBuffer(work.queues[0], work.data, CL_FALSE, first * sizeof(int), items * sizeof(int),
                                &source[first], 0, nullptr, nullptr));
    });
}

/// The host works while each download is pending, which is what watching its destination costs most for.
Measure downloads(const Device& device, long commands) {
    const Work work{device, 1};
    std::vector<int> destination(range_count);
    std::vector<unsigned> other(range_count);
    return work.run(commands, 1, false, [&](long) {
        ok(clEnqueueReadBuffer(work.queues[0], work.data, CL_FALSE, 0, range_count * sizeof(int),
                               destination.data(), 0, nullptr, nullptr));
        std::ranges::generate(other,
                              [state = other.back()]() mutable { return state = (state * 1664525) + 1; });
        work.finish();
    });
}

/// Leaks on purpose, from ten sites.
Measure leaks(const Device& device, long commands) {
    const Work work{device, 1};
    return work.run(commands / 10, 1, false, [&](long) {
        [&]<int... site>(std::integer_sequence<int, site...>) {
            std::array<cl_event, sizeof...(site)> events{};
            (ok(clEnqueueMarkerWithWaitList(work.queues[0], 0, nullptr, &events[site])), ...);
        }(std::make_integer_sequence<int, 10>{});
    });
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, Measure (*)(const Device&, long)> loads{
        {"launches", [](const Device& device, long n) { return launches(device, n, true); }},
        {"stream", [](const Device& device, long n) { return launches(device, n, false); }},
        {"threads", threads},
        {"chain", [](const Device& device, long n) { return chain(device, n, 1); }},
        {"crossing", [](const Device& device, long n) { return chain(device, n, 2); }},
        {"queues", [](const Device& device, long n) { return chain(device, n, 64); }},
        {"ranges", [](const Device& device, long n) { return ranges(device, n, 2, 0); }},
        {"unordered-ranges",
         [](const Device& device, long n) {
             return ranges(device, n, 1, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
         }},
        {"uploads", uploads},
        {"downloads", downloads},
        {"leaks", leaks}};
    const long commands = argc == 3 ? std::strtol(argv[2], nullptr, 10) : 0;
    if (commands <= 0 || !loads.contains(argv[1])) {
        std::fputs("usage: cleat-check-load LOAD COMMANDS\nloads:", stderr);
        for (const auto& [name, load] : loads) std::fprintf(stderr, " %s", name.c_str());
        std::fputs("\n", stderr);
        return 2;
    }
    const Device device;
    const auto start = std::chrono::steady_clock::now();
    const Measure measure = loads.at(argv[1])(device, commands);
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
    std::printf("%.0f %.4f %ld %s\n", measure.command_ns, wall.count(), measure.growth_kib,
                device.name.data());
}
