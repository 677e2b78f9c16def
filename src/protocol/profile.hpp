// The journal's records for --profile. They are sums that are counted in place, so a run of any length
// takes the same room.
#pragma once

#include "protocol/journal.hpp"

namespace cleat::protocol {

/// Why a device had nothing to run.
enum class IdleCause : std::uint8_t { host, blocking_call, unflushed, build, dependency, user_event };
enum class Direction : std::uint8_t { upload, download, copy, fill, map, unmap };

struct TimeSum {
    static constexpr Kind tag = Kind::time_sum;
    enum class Of : std::uint8_t {
        running,    ///< A device ran commands. The count is of all its commands.
        in_driver,  ///< Its driver was starting or ending one. The count is of those it gave no times for.
        idle,
        kernel,
        transfer,
        build,
        wait,
    };

    Record record;
    Of of;
    IdleCause cause;
    Direction direction;
    Id device;  ///< The device's `running` record.
    Id site;
    Id name;  ///< Text: a device's or a kernel's.
    std::atomic<std::uint64_t> count;
    std::atomic<std::uint64_t> bytes;
    /// Of those, the ones whose time is known.
    std::atomic<std::uint64_t> timed_count;
    std::atomic<std::uint64_t> timed_bytes;
    std::atomic<Time> time;
};

}  // namespace cleat::protocol
