#pragma once

#include <memory>

#include "check/model/types.hpp"
#include "protocol/profile.hpp"

namespace cleat::rules {

class DeviceTime;

/// A command's profiling times, on its device's clock.
struct DeviceStamps {
    /// A driver without a clock gives zeros, or numbers that only count.
    bool is_plausible() const {
        constexpr model::Time least_reading = 1000;
        return queued >= least_reading && started >= least_reading && started <= finished;
    }

    model::Time queued = 0;
    model::Time started = 0;
    model::Time finished = 0;
};

/// The end of a command, or the setting of a user event.
struct Milestone {
    std::uint32_t queue = 0;  ///< 0 for a user event.
    model::Time time = 0;     ///< On the host's clock. 0 while it is unknown.
};
using Milestones = model::SmallVector<std::shared_ptr<Milestone>, 1>;

/// What a profile needs of a command, from its enqueue until its time is accounted for.
struct TimedCommand {
    using Pointer = std::shared_ptr<TimedCommand>;

    DeviceTime* device = nullptr;
    protocol::TimeSum* sum = nullptr;  ///< Of its kernel or its transfer, if it is one.
    std::uint64_t bytes = 0;
    model::SiteId site = 0;
    model::ThreadId thread = 0;
    bool is_first_launch = false;  ///< Drivers may compile the kernel then.
    bool is_blocking = false;
    bool is_over = false;
    bool is_untimed = false;  ///< The driver gave no times, so `stamps` only bound it from outside.
    // On the host's clock.
    model::Time began = 0;
    model::Time returned = 0;
    model::Time flushed = 0;
    std::shared_ptr<Milestone> end;
    Milestones awaited;  ///< Those outside its own queue.
    DeviceStamps stamps;
};

}  // namespace cleat::rules
