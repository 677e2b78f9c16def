// What the operating system says about this process's memory and this thread's time.
#pragma once

#include "platform/region.hpp"

namespace cleat::platform {

bool is_mapped(Range memory);

/// The bytes that the process may yet take before a limit such as `ulimit -v` stops it. Allocates nothing.
std::uint64_t memory_headroom();

/// How often this thread has given up its processor to sleep or wait.
std::uint64_t sleeps_of_this_thread();

/// The nanoseconds for which this thread has had a processor.
std::uint64_t processor_time_of_this_thread();

}  // namespace cleat::platform
