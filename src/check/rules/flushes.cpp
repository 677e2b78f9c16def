#include "check/rules/flushes.hpp"

namespace cleat::rules {
namespace {

/// Fewer are a glance at the status, not a wait for it.
constexpr std::uint32_t least_polls = 3;
/// A program that keeps feeding the queue is not stuck yet, but held callbacks must not pile up for ever.
constexpr std::uint32_t most_extensions = 10;

const Point* first_unflushed(const Wait& wait) {
    for (const Position& target : wait.targets) {
        if (const Point* command = target.unflushed()) return command;
    }
    return nullptr;
}

}  // namespace

Draft Flushes::describe(Fault fault, const Point& command, Part dependent) const {
    return {fault, {findings_.command(Role::enqueued, command), std::move(dependent)}};
}

Draft Flushes::describe(const Wait& wait, const Point& command) const {
    Draft draft = describe(Fault::unflushed_dependency, command, {Role::waited, wait.site});
    draft.subject = findings_.journal().call_at(wait.site);
    return draft;
}

void Flushes::flushed(Chain& queue) {
    queue.flushed = queue.last;
    if (!held_by_queue_.empty()) {
        if (auto held = held_by_queue_.extract(&queue)) {
            for (const Ref<Observer>& observer : held.mapped()) {
                if (observer->held) file_under_queue(observer);
            }
        }
    }
    if (!from_callbacks_.empty()) {
        if (auto entry = from_callbacks_.extract(&queue)) entry.mapped().finding.withdraw();
    }
}

void Flushes::enqueued(const Command& command, const Thread& thread) {
    if (!thread.callback.must_not_block || !command.is_work() || command.request.blocking) return;
    const auto [entry, is_new] = from_callbacks_.try_emplace(&command.queue->order.chain());
    if (!is_new) return;
    Draft draft = describe(Fault::unflushed_from_callback, command.position.at,
                           {Role::callback_set, thread.callback.registered});
    draft.holds = Holds::if_stopped;
    draft.announce = Announce::when_stuck;
    entry->second = {command.position, thread.callback.registered, findings_.report(draft)};
}

void Flushes::waiting(Wait& wait) {
    const Point* command = first_unflushed(wait);
    if (!command) wait.unflushed.withdraw();
    if (!command || wait.unflushed) return;
    Draft draft = describe(wait, *command);
    draft.holds = Holds::if_stopped;
    draft.announce = Announce::when_stuck;
    wait.unflushed = findings_.report(draft);
}

std::optional<Time> Flushes::hold_until(Wait& wait) {
    const Point* command = wait.unflushed ? first_unflushed(wait) : nullptr;
    if (command && !given_up_on(*command)) {
        const Time now = model_.host.now();
        if (wait.deadline == 0) wait.deadline = now + grace_ns;
        if (now < wait.deadline) return wait.deadline;
        given_up_.insert(command->command.site);
    }
    if (command) findings_.report(describe(wait, *command));
    wait.unflushed.withdraw();
    return std::nullopt;
}

bool Flushes::withholds_status(Event& event, SiteId site) {
    const Point* command = event.position.unflushed();
    if (!command || event.position.at.seen_complete()) return false;
    if (given_up_on(*command)) {
        if (++event.unflushed_polls == least_polls) {
            findings_.report(describe(Fault::unflushed_poll, *command, {Role::polled, site}));
        }
        return false;
    }

    // Behind a user event the command cannot finish anyway, and whoever sets that may flush too.
    const Time now = model_.host.now();
    if (event.unflushed_polls++ == 0 || event.position.blocked()) event.first_unflushed_poll = now;
    if (event.unflushed_polls < least_polls || now - event.first_unflushed_poll < grace_ns) return true;

    given_up_.insert(command->command.site);
    Draft draft = describe(Fault::unflushed_poll, *command, {Role::polled, site});
    draft.announce = Announce::at_once;
    findings_.report(draft);
    return false;
}

void Flushes::file_under_queue(const Ref<Observer>& observer) {
    const Point* command = observer->event->position.unflushed();
    observer->held = command != nullptr;
    if (command) held_by_queue_[&command->chain->queue()].push_back(observer);
}

void Flushes::observe(const Ref<Observer>& observer) {
    const Position& position = observer->event->position;
    const Point* command = position.unflushed();
    if (!command || given_up_on(*command)) return;

    file_under_queue(observer);
    observer->deadline = model_.host.now() + grace_ns;
    observer->queue_length = command->chain->queue().last;
    observer->was_blocked = position.blocked();
    while (!by_deadline_.empty() && !by_deadline_.front()->held) by_deadline_.pop_front();
    by_deadline_.push_back(observer);
}

bool Flushes::deserves_more_time(Observer& observer, const Point& command, Time now) const {
    const bool blocked = observer.event->position.blocked();
    if (std::exchange(observer.was_blocked, blocked) || blocked) return true;
    if (builds_ > 0 || (last_build_ != 0 && now - last_build_ < grace_ns)) return true;
    const Seq length = command.chain->queue().last;
    return std::exchange(observer.queue_length, length) != length && ++observer.extensions <= most_extensions;
}

bool Flushes::expire() {
    const Time now = model_.host.now();
    while (!by_deadline_.empty() && (!by_deadline_.front()->held || by_deadline_.front()->deadline <= now)) {
        const Ref<Observer> observer = std::move(by_deadline_.front());
        by_deadline_.pop_front();
        const Point* command = observer->held ? observer->event->position.unflushed() : nullptr;
        // Whether its queue is still being fed may be noted elsewhere.
        if (command) model_.objects.write_back_all();
        if (command && !given_up_on(*command) && deserves_more_time(*observer, *command, now)) {
            observer->deadline = now + grace_ns;
            by_deadline_.push_back(observer);
            continue;
        }
        observer->held = false;
        if (!command) continue;
        given_up_.insert(command->command.site);
        report(*observer, *command, Announce::at_once);
    }
    return !by_deadline_.empty();
}

void Flushes::report(const Observer& observer, const Point& command, Announce announce) {
    Draft draft = describe(Fault::unflushed_callback, command, {Role::callback_set, observer.site});
    draft.announce = announce;
    findings_.report(draft);
}

void Flushes::build_ended() {
    --builds_;
    last_build_ = model_.host.now();
}

void Flushes::at_exit() {
    // What is reported here is marked as seen, or unfinished-at-exit would report it again.
    for (const Ref<Observer>& observer : by_deadline_) {
        const Position& position = observer->event->position;
        const Point* command = observer->held ? position.unflushed() : nullptr;
        if (!command || position.blocked()) continue;
        report(*observer, *command, Announce::never);
        position.see_complete();
    }
    by_deadline_.clear();
    for (auto& [queue, entry] : from_callbacks_) {
        entry.finding.withdraw();
        if (entry.position.at.seen_complete()) continue;
        findings_.report(describe(Fault::unflushed_from_callback, entry.position.at,
                                  {Role::callback_set, entry.callback}));
        entry.position.see_complete();
    }
}

}  // namespace cleat::rules
