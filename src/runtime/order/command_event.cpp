#include "engine.hpp"

namespace cleat::detail {

command_event::command_event(std::shared_ptr<engine> runner, point position, site caller)
    : event_state(borrowed_dispatcher{runner->dispatcher}),
      owner(std::move(runner)),
      at(std::move(position)),
      where(caller) {}

void command_event::conclude(failure_ptr problem) {
    if (epilogue) {
        if (!problem) epilogue();
        epilogue = nullptr;
    }
    settle(std::move(problem));
}

void command_event::demand() { owner->completions.demand(at); }
void command_event::withdraw(const failure_ptr& reason) { owner->held.revoke(at, reason); }
void command_event::drive() { owner->completions.drive(at); }
prerequisites command_event::needs() { return owner->held.prerequisites_of(at); }

cl_event command_event::native(site caller) {
    const engine_lock lock{*owner};
    if (skipped) skipped->rethrow();
    queue_state& queue = *at.queue;
    if (is_held(at)) refuse("the command is held, so the driver has no event for it yet", caller);
    if (!driver_event && !stand_in && !has_ended(at)) {
        if (queue.marked() < at.number) queue.mark_tail(*owner, caller);
        stand_in = queue.checkpoint_covering(at.number)->event;
    }
    const command_event& source = stand_in ? *stand_in : *this;
    if (!source.driver_event) return event_state::native(caller);
    check(queue.flush(), "clFlush", caller);
    return source.driver_event.get();
}

cl_event command_event::timed_event(site caller) {
    if (!at.queue->options.profiling) refuse("times need a queue made with {.profiling = true}", caller);
    return foreign_event ? foreign_event.get() : driver_event.get();
}

}  // namespace cleat::detail
