#pragma once

#include "speed_estimate.hpp"

#include <algorithm>

namespace cleat::detail::scheduling {

/// A guess at the way between a device and the host. The default is for a bus.
struct link {
    seconds latency = 20e-6;
    double bytes_per_second = 8e9;

    seconds time_for(std::size_t bytes) const {
        return latency + (static_cast<double>(bytes) / bytes_per_second);
    }
};

/// What is known of a device before it has had a job.
struct device_profile {
    /// It runs on the cores that feed the others.
    bool uses_host_cores = false;
    /// It can also run on half of them.
    bool can_spare_cores = false;
    /// The work-items that it may be hoped to run at once, or 0 if that is unknown, and its clock rate.
    double lanes = 0, frequency = 1;
    link to_host{};

    /// Operations in a second, given so many work-items at a time.
    double nominal_speed(double items) const { return std::min(lanes, items) * frequency; }
};

/// What earlier batches of the same work have shown of a CPU beside other devices.
struct experience {
    /// Its rate over theirs, or 0 if it has not been tried.
    double relative_speed = 0;
    /// The delay that trials may still cause.
    seconds allowance = 0;
    /// Its only trial was so much slower than guessed that the driver may have been compiling.
    bool has_second_chance = false;
};

}  // namespace cleat::detail::scheduling
