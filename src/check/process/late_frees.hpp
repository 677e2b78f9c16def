// Frees that are judged at the next OpenCL call. An allocator may unmap or free under its own lock, and the
// checker can then neither allocate nor wait for a thread that does.
#pragma once

#include <atomic>

#include "check/process/stack_cache.hpp"

namespace cleat::intercept {

struct Process;

inline constinit std::atomic<bool> has_late_frees = false;

/// Takes no lock and allocates nothing. Past a few hundred, frees are left out.
void note_late_free(model::Range memory, Entrance entrance);

/// Needs the process's lock.
void judge_late_frees(Process& process);

}  // namespace cleat::intercept
