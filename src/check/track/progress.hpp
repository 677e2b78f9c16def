#pragma once

#include "check/model/model.hpp"
#include "check/track/listener.hpp"

namespace cleat::rules {

/// Follows flushes, waits, polls, user events and callbacks: how far commands have got, and what the host
/// knows.
class ProgressTracker {
public:
    ProgressTracker(Model& model, Listener& rules) : model_{model}, rules_{rules} {}

    void flush(const Caller& caller, Queue& queue, bool is_explicit = false);
    /// For a call that the specification forbids in callbacks.
    void may_block(const Caller& caller) {
        if (!caller.thread.callback.description.empty()) rules_.on(MayBlock{caller});
    }

    // These two flush what the call does, and give what it waits for.
    Wait finish(const Caller& caller, Queue* queue);
    Wait wait_for_events(const Caller& caller, std::span<const Event* const> events);

    void begin_wait(const Caller& caller, const Wait& wait);
    void wait_returning(const Caller& caller, const Wait& wait) { rules_.on(WaitReturning{caller, wait}); }
    void end_wait(const Wait& wait);
    void synchronize(const Thread& thread, const Position& position, SiteId site);

    void poll_begins(const Caller& caller);
    void polled(const Caller& caller, Event& event, std::int32_t status);
    void set_user_event(const Caller& caller, Event& event, std::int32_t status);
    /// The driver has told cleat, and not the program, that the queue has got this far.
    static void reached_on_device(const Queue& queue, Seq command) {
        const_cast<Queue&>(queue).finished_on_device = std::max(queue.finished_on_device, command);
    }

    /// The command of `ended` is complete, and from now on the program waits for it through `proxy`.
    void answer_for(const Caller& caller, Event& proxy, const Event& ended);

    Ref<Callback> set_callback(const Caller& caller, Event& event);
    void callback_called(Thread& thread, Callback& callback, std::int32_t status);
    void callback_returned(Thread& thread, Callback& callback);
    void tick();

    /// The program called a function that may have made objects, or set a kernel's arguments.
    void allow_unseen_objects(Handle first_argument);
    /// It may also have flushed, ordered or awaited any command.
    void lose_sight(const Caller& caller);

private:
    Model& model_;
    Listener& rules_;
};

}  // namespace cleat::rules
