#pragma once

#include "pace.hpp"

namespace cleat::detail::scheduling {

/// What is known of a device before it has had a job.
struct device_profile {
    /// It runs on the cores that feed the others.
    bool uses_host_cores = false;
    /// It can also run on half of them.
    bool can_spare_cores = false;
    /// Operations in a second that it may be hoped to reach, or 0 if that is unknown.
    double nominal_speed = 0;
};

/// What earlier batches of the same work have shown of a CPU beside other devices.
struct experience {
    /// Its rate over theirs, or 0 if it has not been tried.
    double relative_speed = 0;
    /// The delay that trials may still cause.
    seconds allowance = 0;
};

}  // namespace cleat::detail::scheduling
