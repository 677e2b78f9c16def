// Brings a device's times onto the host's clock.
#pragma once

#include <cstdint>
#include <span>

#include "report/data/recording.hpp"

namespace cleat::report {

/// A command's profiling times, on the clock of its queue's device.
struct DeviceTimes {
    Row command = none;
    std::uint64_t queued = 0;
    std::uint64_t started = 0;
    std::uint64_t finished = 0;
};

/// Sets `started` and `finished` of one queue's commands, which are given in their order.
void set_device_times(Recording& recording, std::span<const DeviceTimes> of_one_queue);

}  // namespace cleat::report
