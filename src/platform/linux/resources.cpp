#include "platform/resources.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <ctime>

namespace cleat::platform {

bool is_mapped(Range memory) {
    const std::uint64_t start = memory.begin - (memory.begin % getpagesize());
    return msync(reinterpret_cast<void*>(start), memory.end - start, MS_ASYNC) == 0;
}

std::uint64_t memory_headroom() {
    rlimit space{};
    rlimit data{};
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    if (space.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY) return RLIM_INFINITY;

    std::array<char, 256> text{};
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    const bool known = read(file, text.data(), text.size() - 1) > 0;
    close(file);
    std::uint64_t all_pages = 0;
    std::uint64_t data_pages = 0;
    if (!known || std::sscanf(text.data(), "%lu %*u %*u %*u %*u %lu", &all_pages, &data_pages) != 2)
        return RLIM_INFINITY;
    const auto left = [](rlim_t limit, std::uint64_t pages) {
        return limit - std::min(limit, pages * getpagesize());
    };
    return std::min(left(space.rlim_cur, all_pages), left(data.rlim_cur, data_pages));
}

std::uint64_t sleeps_of_this_thread() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

std::uint64_t processor_time_of_this_thread() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

}  // namespace cleat::platform
