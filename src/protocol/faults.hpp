// What the checker can find, as codes. They are private to one build; faults.def has the stable ids.
#pragma once

#include <bitset>
#include <cstdint>
#include <initializer_list>

namespace cleat::protocol {

enum class Fault : std::uint16_t {
#define CLEAT_FAULT(name, ...) name,
#include "protocol/faults.def"
#undef CLEAT_FAULT
};

inline constexpr std::size_t fault_count =
    std::initializer_list<Fault>{
#define CLEAT_FAULT(name, ...) Fault::name,
#include "protocol/faults.def"
#undef CLEAT_FAULT
    }
        .size();

/// Bit N stands for Fault N.
using FaultSet = std::bitset<fault_count>;

/// The part that a call plays in a finding.
enum class Role : std::uint16_t {
    created,
    retained,
    released,
    used,
    called,
    argument_set,
    enqueued,
    waited,
    polled,
    callback_set,
    mapped,
    unmapped,
    user_event_created,
    conflicting,
    freed,
    accessed,
    synchronized,
    /// A line of a kernel, and no call.
    in_kernel,
};

/// The ends of a process at which a finding counts.
enum class Holds : std::uint8_t {
    always,
    /// Only if the process did not get through its exit: a crash, _exit, a kill, or it still runs.
    if_cut_short,
    /// Only if it was stopped from outside (the timeout, Ctrl-C, a kill) or still runs, and the finding
    /// had by then stood unchanged for `least_standing_ns`.
    if_stopped,
    /// Only if it crashed, or exited with a status other than 0.
    if_failed,
};

/// Whether the user hears of a finding while the program runs, because it may be why the program hangs.
enum class Announce : std::uint8_t {
    never,
    at_once,
    /// Once it has stood unchanged for `stuck_ns`.
    when_stuck,
};

inline constexpr std::uint64_t least_standing_ns = 200'000'000;
inline constexpr std::uint64_t stuck_ns = 3'000'000'000;

}  // namespace cleat::protocol
