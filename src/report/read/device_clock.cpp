#include "report/read/device_clock.hpp"

#include <optional>
#include <ranges>

namespace cleat::report {
namespace {

// A driver without a clock gives zeros, or numbers that only count.
bool is_plausible(const DeviceTimes& times) {
    constexpr std::uint64_t least_reading = 1000;
    return times.queued >= least_reading && times.queued <= times.started &&
           times.started <= times.finished && times.finished - times.queued < largest_number / 2;
}

}  // namespace

// The device stamps `queued` during the enqueue call, so each command bounds the offset between the clocks.
// They drift, so the offset is carried along, and moved only as far as each command demands.
void set_device_times(Recording& recording, std::span<const DeviceTimes> of_one_queue) {
    std::optional<std::uint64_t> offset;
    const auto queued_on_host = [&](const DeviceTimes& times) {
        const Recording::Command& command = recording.commands[times.command];
        // With nothing else to go by, the call's start: a blocking call returns much later.
        const Time estimate = offset ? static_cast<Time>(times.queued + *offset) : command.time;
        const Time queued = std::clamp(estimate, command.time, command.returned);
        offset = static_cast<std::uint64_t>(queued) - times.queued;
        return queued;
    };
    // Backwards first: the first call is often slow, and so alone says little.
    for (const DeviceTimes& times : std::views::reverse(of_one_queue)) {
        if (is_plausible(times)) queued_on_host(times);
    }
    for (const DeviceTimes& times : of_one_queue) {
        if (!is_plausible(times)) continue;
        Recording::Command& command = recording.commands[times.command];
        const auto duration = static_cast<Time>(times.finished - times.started);
        command.finished = queued_on_host(times) + static_cast<Time>(times.finished - times.queued);
        if (command.synchronized != none) command.finished = std::min(command.finished, command.synchronized);
        command.started = std::max(command.finished - duration, command.time);
    }
}

}  // namespace cleat::report
