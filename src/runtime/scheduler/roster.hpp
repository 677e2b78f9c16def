#pragma once

#include "device_history.hpp"
#include "device_pool.hpp"
#include "runtime/events/event_state.hpp"

namespace cleat::detail::scheduling {

class batch_state;

/// What the batches of one scheduler share. It outlives the scheduler if their handles do.
struct roster {
    roster(std::shared_ptr<device_pool> opened, const context_options& options)
        : devices(std::move(opened)),
          dispatcher(std::make_shared<detail::dispatcher>(options, std::chrono::microseconds{0})),
          stragglers(devices->members.size()),
          notes(devices->members.size()) {}

    const std::shared_ptr<device_pool> devices;
    /// Runs the batches' continuations, and reports their unobserved errors.
    const std::shared_ptr<detail::dispatcher> dispatcher;
    /// For each device, the overtaken jobs that it still has from batches that have ended.
    std::vector<std::atomic<std::size_t>> stragglers;
    device_history notes;

    std::mutex mutex;
    std::condition_variable batch_left;
    /// Those that may still use a device.
    std::vector<std::shared_ptr<batch_state>> batches;
};

}  // namespace cleat::detail::scheduling

namespace cleat::detail {

class scheduler_state {
public:
    scheduler_state(std::shared_ptr<scheduling::device_pool> devices, const context_options& options)
        : shared(std::make_shared<scheduling::roster>(std::move(devices), options)) {}
    ~scheduler_state();
    scheduler_state(const scheduler_state&) = delete;
    scheduler_state& operator=(const scheduler_state&) = delete;

    const std::shared_ptr<scheduling::roster> shared;
};

}  // namespace cleat::detail
