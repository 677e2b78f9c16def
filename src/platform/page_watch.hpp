// --guard-host: catches the program touching memory that it must leave alone, at the instruction.
//
// Watched pages get a protection key. Only a thread that is back in the program's own code is denied
// that key, so the driver's threads and calls work as ever. An access to a neighbour on a watched
// page, and any system call, is let through by stepping over that one instruction.
#pragma once

#include <atomic>

#include "platform/region.hpp"

namespace cleat::platform::page_watch {

inline constinit std::atomic<bool> is_enabled = false;
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool is_armed = false;

inline bool enabled() { return is_enabled.load(std::memory_order_relaxed); }

/// Told of a touch, inside a signal handler.
using TouchHandler = void (*)(std::uint32_t watch, bool written);

/// Takes the protection key. Call before the process has threads, which inherit the right to it.
void reserve(TouchHandler handler);

// These two need the process's lock.
std::uint32_t raise(const Region& memory, std::uint32_t site);
void lift(std::uint32_t watch);

/// Denies this thread the watched memory, if there is any.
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

}  // namespace cleat::platform::page_watch
