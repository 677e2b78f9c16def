// --guard-host: catches the program touching memory that it must leave alone, at the instruction.
//
// Guarded pages get a protection key. Only a thread that is back in the program's own code is denied
// that key, so the driver's threads and calls work as ever. An access to a neighbour on a guarded
// page, and any system call, is let through by stepping over that one instruction.
#pragma once

#include <atomic>

#include "check/model/memory/region.hpp"
#include "check/model/types.hpp"

namespace cleat::intercept::guard {

inline constinit std::atomic<bool> is_enabled = false;
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool is_armed = false;

inline bool enabled() { return is_enabled.load(std::memory_order_relaxed); }

/// Takes the protection key. Call before the process has threads, which inherit the right to it.
void reserve();

// These two need the process's lock.
std::uint32_t raise(const model::Region& memory, model::SiteId site);
void lift(std::uint32_t guard);

/// Denies this thread the guarded memory, if there is any.
void arm();
void disarm_now();
/// Tells whether the thread was armed.
inline bool disarm() {
    if (!is_armed) return false;
    disarm_now();
    return true;
}

void thread_ends();
void forked();
/// For good, at exit.
void stop();

}  // namespace cleat::intercept::guard
