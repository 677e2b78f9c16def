// Catches the program touching memory that it must leave alone, at the instruction.
//
// A thread that is back in the program's own code is *armed*. It first goes one instruction at a time, and
// each one's addresses are looked at. That is exact and concerns no other thread, but it is slow, so it lasts
// only as long as a watch has steps left. Where there are protection keys, the thread is then denied the key
// of the watched pages. The driver's threads and calls are never armed.
#pragma once

#include <atomic>

#include "platform/region.hpp"

namespace cleat::platform::page_watch {

inline constinit std::atomic<bool> is_enabled = false;
/// Those that can still catch something.
inline constinit std::atomic<std::uint32_t> live_watches = 0;
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool is_armed = false;

inline bool enabled() { return is_enabled.load(std::memory_order_relaxed); }
inline bool any_watch() { return live_watches.load(std::memory_order_relaxed) != 0; }

/// Told of a touch, inside a signal handler.
using TouchHandler = void (*)(std::uint32_t watch, bool written);

/// What the system kept from being watched.
enum class Gap : std::uint8_t {
    /// A watch ran out of steps, where a key would have carried it on.
    no_keys,
    /// A thread could not be armed, or not be taken through an instruction.
    no_steps,
    /// A key was taken off a page whose other bytes are used too often.
    busy_page,
};
/// It too may be called inside a signal handler.
using GapHandler = void (*)(Gap gap);

/// Call before the process has threads, which inherit the right to the key.
void enable(TouchHandler handler, GapHandler gap_handler, bool may_use_keys);
bool has_keys();

struct Effort {
    std::int64_t steps = 0;
    /// With the key denied, each system call and each OpenCL call costs a trap. With none, there is no key.
    std::int64_t traps = 0;
    /// Also put the key on pages that the memory shares with other data.
    bool keys_shared_pages = false;
};

// These three need the process's lock.
/// Gives 0 if the memory cannot be watched.
std::uint32_t raise(const Region& memory, std::uint32_t site, Effort effort);
/// Gives the steps that were left.
std::int64_t lift(std::uint32_t watch);
/// False once its memory was freed, or a newer watch has displaced it.
bool stands(std::uint32_t watch);

/// Ends the watches on memory that is given back. Takes no lock.
void memory_ends(Range memory);

void arm_now();
inline void arm() {
    if (any_watch()) arm_now();
}
void disarm_now();
/// Tells whether the thread was armed.
inline bool disarm() {
    if (!is_armed) return false;
    disarm_now();
    return true;
}

/// While it lives, an armed thread takes no steps. It is for long stretches that touch no watched memory.
class Unstepped {
public:
    Unstepped();
    Unstepped(const Unstepped&) = delete;
    Unstepped& operator=(const Unstepped&) = delete;
    ~Unstepped();

private:
    bool was_stepping_;
};

/// A jump out of a signal handler leaves a thread without the key, and threads that it starts inherit that.
void restore_key();

void thread_ends();
void forked();
/// For good, at exit.
void stop();

}  // namespace cleat::platform::page_watch
