#include "check/track/progress.hpp"

#include <CL/cl.h>

namespace cleat::rules {

void ProgressTracker::flush(const Caller& caller, Queue& queue, bool is_explicit) {
    queue.write_back();
    Chain& chain = queue.order.chain();
    const bool news = std::exchange(chain.flushed, chain.last) != chain.last;
    if (news) ++model_.flushes;
    rules_.on(Flushed{caller, queue, is_explicit, news});
}

Wait ProgressTracker::finish(const Caller& caller, Queue* queue) {
    Wait wait{caller.site};
    if (!queue) return wait;
    wait.targets.push_back(queue->order.tail());
    rules_.on(Finishing{caller, *queue, wait});
    caller.thread.finished_queue = queue->order.chain().number;
    flush(caller, *queue);
    return wait;
}

Wait ProgressTracker::wait_for_events(const Caller& caller, std::span<const Event* const> events) {
    Wait wait{caller.site};
    for (const Event* event : events) {
        if (event->position) wait.targets.push_back(event->position);
        if (Queue* queue = event->queue()) flush(caller, *queue);
    }
    // The event of an unknown extension's command stands for work that cleat cannot name.
    if (wait.targets.size() < events.size() && model_.has_blind_spot) lose_sight(caller);
    rules_.on(WaitingForEvents{caller, events, wait});
    return wait;
}

void ProgressTracker::begin_wait(const Caller& caller, const Wait& wait) {
    may_block(caller);
    model_.open_waits.push_back(&wait);
    rules_.on(WaitBegins{caller, wait});
}

void ProgressTracker::end_wait(const Wait& wait) {
    [[maybe_unused]] const std::size_t ended = std::erase(model_.open_waits, &wait);
    assert(ended == 1);
    rules_.on(WaitEnded{wait});
}

void ProgressTracker::synchronize(const Thread& thread, const Position& position, SiteId site) {
    rules_.on(Synchronizing{position, site});
    position.synchronize(thread.id);
    assert(position.settled());
}

void ProgressTracker::poll_begins(const Caller& caller) { rules_.on(PollBegins{caller}); }

void ProgressTracker::polled(const Caller& caller, Event& event, std::int32_t status) {
    if (!event.position || event.user_event) return;
    if (status < CL_COMPLETE) {
        rules_.on(CommandFailed{event, status, caller.site, true});
        // Nothing more will come of it, so there is nothing to wait for.
        synchronize(caller.thread, {event.position.at, nullptr}, caller.site);
        return;
    }
    rules_.on(Polling{caller, event, status});
    event.polled = true;
    event.polled_unflushed |= event.position.unflushed() && !event.position.at.seen_complete();
    if (caller.plan.show_queued) return;
    rules_.on(Polled{caller, event, status == CL_COMPLETE});
    if (status == CL_COMPLETE) event.position.see_complete();
}

void ProgressTracker::set_user_event(const Caller& caller, Event& event, std::int32_t status) {
    using enum UserEventState::State;
    if (!event.user_event || event.user_event->state != unset || status > CL_COMPLETE) return;
    model_.objects.write_back_all();
    const bool cancels = status < CL_COMPLETE;
    rules_.on(UserEventSetting{caller, *event.user_event, cancels});
    event.user_event->state = cancels ? cancelled : opened;
    if (cancels) ++UserEventState::cancellations;
    model_.cancelled_work |= cancels;
    rules_.on(UserEventSet{caller, event, cancels});
}

void ProgressTracker::answer_for(const Caller& caller, Event& proxy, const Event& ended) {
    proxy.position = ended.position;
    // In an in-order queue, the proxy's later positions cover this one.
    if (!ended.queue() || !ended.queue()->order.in_order())
        synchronize(caller.thread, ended.position, caller.site);
}

Ref<Callback> ProgressTracker::set_callback(const Caller& caller, Event& event) {
    auto callback = make<Callback>();
    callback->event = &event;
    callback->site = caller.site;
    callback->setter = caller.thread.id;
    ++event.callbacks;
    ++model_.open_callbacks;
    rules_.on(CallbackSet{caller, *callback});
    return callback;
}

void ProgressTracker::callback_called(Thread& thread, Callback& callback, std::int32_t status) {
    assert(!callback.called);
    callback.called = true;
    ++model_.running_callbacks;
    rules_.on(CallbackCalled{{thread, callback.site}, callback});
    if (status < CL_COMPLETE) rules_.on(CommandFailed{*callback.event, status, callback.site, false});
    if (status <= CL_COMPLETE) synchronize(thread, callback.event->position, callback.site);
}

void ProgressTracker::callback_returned(Thread& thread, Callback& callback) {
    assert(callback.event->callbacks > 0 && model_.open_callbacks > 0);
    --callback.event->callbacks;
    --model_.open_callbacks;
    if (callback.called) --model_.running_callbacks;
    rules_.on(CallbackReturned{{thread, callback.site}, callback});
}

void ProgressTracker::tick() {
    model_.objects.write_back_all();
    rules_.on(Tick{});
}

void ProgressTracker::allow_unseen_objects(Handle first_argument) {
    model_.objects.write_back_all();
    model_.has_blind_spot = true;
    if (auto* kernel = model_.objects.find_as<Kernel>(first_argument)) {
        for (Argument& argument : kernel->arguments) argument = {argument.parameter};
    }
}

void ProgressTracker::lose_sight(const Caller& caller) {
    allow_unseen_objects(nullptr);
    rules_.on(SightLost{});
    // It may flush, wait or order any of them.
    for (const Ref<Queue>& queue : model_.queues) {
        flush(caller, *queue);
        queue->order.tail().synchronize(0);
    }
}

}  // namespace cleat::rules
