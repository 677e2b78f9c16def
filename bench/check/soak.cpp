// Days of a service in minutes, for `scripts/bench soak`: launches, transfers and short-lived objects,
// threads and child processes, with faults at a known rate.
//
// At each tenth it prints "mark", the calls so far, and the KiB of its own memory and of its parent's. At the
// end it prints "made", and how often it committed each of its three faults.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <string>
#include <thread>

#include "device.hpp"

namespace {

constexpr std::size_t items = 64;
constexpr int launches_in_round = 40;
constexpr long rounds_for_each_thread = 20;
constexpr long rounds_for_each_child = 200;

std::atomic<long> calls = 0;
std::atomic<long> stale_uses = 0;

void counted(cl_int code, std::source_location where = std::source_location::current()) {
    ++calls;
    ok(code, where);
}

long resident_kib(pid_t pid) {
    long pages = 0;
    std::ifstream("/proc/" + std::to_string(pid) + "/statm") >> pages >> pages;
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

/// What one thread works with.
class Worker {
public:
    explicit Worker(const Device& device)
        : context_{device.context},
          queue_{clCreateCommandQueue(context_, device.id, 0, nullptr)},
          kernel_{clCreateKernel(device.program, "bump", nullptr)} {}
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker() {
        counted(clReleaseKernel(kernel_));
        counted(clReleaseCommandQueue(queue_));
    }

    void round(bool uses_stale_handle) {
        std::array<int, items> data{};
        cl_mem buffer = clCreateBuffer(context_, CL_MEM_READ_WRITE, sizeof data, nullptr, nullptr);
        counted(
            clEnqueueWriteBuffer(queue_, buffer, CL_FALSE, 0, sizeof data, data.data(), 0, nullptr, nullptr));
        for (int launch = 0; launch < launches_in_round; ++launch) {
            counted(clSetKernelArg(kernel_, 0, sizeof buffer, &buffer));
            if (launch % 4 != 0) continue;
            cl_event done = nullptr;
            cl_command_type type = 0;
            counted(clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &items, nullptr, 0, nullptr, &done));
            counted(clRetainEvent(done));
            counted(clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr));
            counted(clReleaseEvent(done));
            counted(clReleaseEvent(done));
        }
        std::array<int, items> result{};
        counted(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, sizeof result, result.data(), 0, nullptr,
                                    nullptr));
        if (result[0] != launches_in_round / 4) std::exit(4);
        counted(clReleaseMemObject(buffer));
        if (!uses_stale_handle) return;
        clReleaseMemObject(buffer);
        ++stale_uses;
    }

private:
    cl_context context_;
    cl_command_queue queue_;
    cl_kernel kernel_;
};

int leak_in_child() {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    ok(clGetPlatformIDs(1, &platform, nullptr));
    ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    clCreateBuffer(context, CL_MEM_READ_WRITE, items, nullptr, nullptr);
    return clReleaseContext(context);
}

void run_child(char* program) {
    std::string word = "child";
    std::array<char*, 3> words{program, word.data(), nullptr};
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, words.data(), environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        std::exit(5);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) return std::fputs("usage: cleat-check-soak CALLS\n", stderr), 2;
    if (argv[1] == std::string_view{"child"}) return leak_in_child();
    const long wanted = std::stol(argv[1]);
    const Device device;
    Worker worker{device};
    long children = 0;
    long tenths = 0;
    for (long round = 1; tenths < 10; ++round) {
        worker.round(round % 10 == 0);
        if (round % rounds_for_each_thread == 0) std::thread{[&] { Worker{device}.round(true); }}.join();
        if (round % rounds_for_each_child == 0) {
            run_child(argv[0]);
            ++children;
        }
        if (calls < wanted / 10 * (tenths + 1)) continue;
        ++tenths;
        std::printf("mark %ld %ld %ld\n", calls.load(), resident_kib(getpid()), resident_kib(getppid()));
        std::fflush(stdout);
    }
    // A new finding must still get through after all that.
    clFlush(nullptr);
    std::printf("made %ld %ld 1\n", stale_uses.load(), children);
}
