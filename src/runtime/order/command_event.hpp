#pragma once

#include "runtime/devices/driver.hpp"
#include "runtime/events/event_state.hpp"

namespace cleat::detail {

class engine;
class queue_state;

/// A queue's commands are numbered from 1 in the order in which they run. A held command's number rises
/// when another goes ahead of it.
using sequence = std::uint64_t;

/// The end of one command.
struct point {
    std::shared_ptr<queue_state> queue;
    sequence number = 0;
};

/// The event of a command. A command that nothing observes has none.
class command_event final : public event_state {
public:
    command_event(std::shared_ptr<engine> runner, point position, site caller);

    void conclude(failure_ptr problem) override;
    void demand() override;
    void withdraw(const failure_ptr& reason) override;
    prerequisites needs() override;
    cl_event native(site caller) override;
    cl_event timed_event(site caller) override;

    const std::shared_ptr<engine> owner;
    /// The engine's lock guards its number.
    point at;
    const site where;
    owned<cl_event> driver_event;
    /// For a launch that has no driver event of its own: the one that covers it, once there is one.
    std::shared_ptr<command_event> stand_in;
    std::function<void()> epilogue;
    /// What a foreign call left in its slot.
    owned<cl_event> foreign_event;
    /// Set if the command never reaches the driver. Unlike failed(), dependents can trust it at once.
    failure_ptr skipped;

private:
    void drive() override;
};

}  // namespace cleat::detail
