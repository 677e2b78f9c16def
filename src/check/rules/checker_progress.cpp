#include <CL/cl.h>

#include "check/rules/checker.hpp"
#include "check/rules/unfinished.hpp"

namespace cleat::rules {

void Checker::flush(const Caller& caller, Queue& queue) {
    queue.write_back();
    Chain& chain = queue.order.chain();
    if (chain.flushed == chain.last) return;
    ++flush_count_;
    recorder.flushed(caller, queue);
    flushes.flushed(chain);
    for (Wait* wait : open_waits_) flushes.waiting(*wait);
}

void Checker::may_block(const Caller& caller) {
    const CallbackScope& callback = caller.thread.callback;
    if (callback.description.empty()) return;
    Draft draft{callback.must_not_block ? Fault::blocking_in_callback : Fault::blocking_in_other_callback,
                {{Role::called, caller.site}, {Role::callback_set, callback.registered}},
                std::string{callback.description}};
    draft.announce = callback.must_not_block ? Announce::at_once : Announce::never;
    findings.report(draft);
}

void Checker::begin_wait(const Caller& caller, Wait& wait) {
    may_block(caller);
    open_waits_.push_back(&wait);
    wait.span = recorder.begin_span(caller, protocol::Span::What::wait);
    flushes.waiting(wait);
    user_events_.waiting(wait);
}

void Checker::end_wait(Wait& wait) {
    wait.unflushed.withdraw();
    std::erase(open_waits_, &wait);
    recorder.end_span(wait.span);
}

void Checker::synchronize(const Thread& thread, const Position& position, SiteId site) {
    host_memory.synchronized(position, site);
    recorder.synchronized(position, site);
    position.synchronize(thread.id);
}

std::int32_t Checker::polled(const Caller& caller, Event& event, std::int32_t status) {
    if (!event.position || event.user_event) return status;
    if (status < CL_COMPLETE) {
        failures.command_failed(event, status, Role::polled, caller.site);
        // Nothing more will come of it, so there is nothing to wait for.
        synchronize(caller.thread, {event.position.at, nullptr}, caller.site);
        return status;
    }
    if (status > CL_COMPLETE && event.polled)
        user_events_.observed(event.position, Role::polled, caller.site);
    event.polled = true;
    if (flushes.withholds_status(event, caller.site)) return CL_QUEUED;

    if (event.unflushed_polls == 0) advice.polled(caller, event, status == CL_COMPLETE);
    if (status == CL_COMPLETE && !event.position.at.seen_complete()) {
        host_memory.seen_complete(event.position, caller.site);
        event.position.see_complete();
    }
    return status;
}

void Checker::set_user_event(const Caller& caller, Event& event, std::int32_t status) {
    if (!event.user_event || event.user_event->state != UserEventState::State::unset || status > CL_COMPLETE)
        return;
    for (const Ref<Queue>& queue : model.queues) {
        if (queue->borrower && queue->order.tail().blockage().user_event == event.user_event)
            queue->write_back();
    }
    if (status == CL_COMPLETE) host_memory.opening(*event.user_event, caller.site);
    event.user_event->state =
        status == CL_COMPLETE ? UserEventState::State::opened : UserEventState::State::cancelled;
    model.cancelled_work = model.cancelled_work || status < CL_COMPLETE;
    using What = protocol::Change::What;
    recorder.changed(caller, event,
                     status == CL_COMPLETE ? What::user_event_opened : What::user_event_cancelled);
    user_events_.set(*event.user_event);
    for (const Wait* wait : open_waits_) user_events_.waiting(*wait);
    verdicts_.user_event_set();
}

Ref<Observer> Checker::observe(const Caller& caller, Event& event) {
    auto observer = make<Observer>();
    observer->event = &event;
    observer->site = caller.site;
    ++event.callbacks;
    ++model.open_callbacks;
    recorder.changed(caller, event, protocol::Change::What::callback_set);
    flushes.observe(observer);
    user_events_.observed(event.position, Role::callback_set, caller.site);
    return observer;
}

void Checker::observer_called(Thread& thread, Observer& observer, std::int32_t status) {
    observer.span = recorder.begin_span({thread, observer.site}, protocol::Span::What::callback);
    observer.called = true;
    ++model.running_callbacks;
    observer.held = false;
    if (status < CL_COMPLETE)
        failures.command_failed(*observer.event, status, Role::callback_set, observer.site);
    if (status <= CL_COMPLETE) synchronize(thread, observer.event->position, observer.site);
}

void Checker::observer_returned(Thread& thread, Observer& observer) {
    recorder.end_span(observer.span);
    recorder.changed({thread, observer.site}, *observer.event, protocol::Change::What::callback_returned);
    observer.held = false;
    observer.returned = true;
    --observer.event->callbacks;
    --model.open_callbacks;
    if (observer.called) --model.running_callbacks;
}

void Checker::lose_sight(const Caller& caller, Handle first_argument) {
    model.objects.write_back_all();
    model.has_blind_spot = true;
    if (auto* kernel = model.objects.find_as<Kernel>(first_argument)) {
        for (Argument& argument : kernel->arguments) argument = {argument.parameter};
    }
    if (auto* buffer = model.objects.find_as<CommandBuffer>(first_argument)) buffer->launches.clear();
    // It may flush, wait or order any of them.
    host_memory.forget({0, ~std::uint64_t{0}});
    for (const Ref<Queue>& queue : model.queues) {
        flush(caller, *queue);
        queue->order.tail().synchronize(0);
    }
}

void Checker::at_exit() {
    model.objects.write_back_all();
    user_events_.at_exit();
    flushes.at_exit();
    report_unfinished(model, findings);
    leaks_.at_exit();
}

}  // namespace cleat::rules
