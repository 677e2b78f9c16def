#pragma once

#include <deque>

#include "check/findings/flush_suspicions.hpp"
#include "check/rules/rule.hpp"

namespace cleat::rules {

/// missing-flush, for callbacks that need an unflushed command, and for commands that callbacks leave
/// unflushed.
///
/// Such a callback is held back until the flush, as by the strictest driver. When the grace runs out there is
/// a finding, and nothing is held back for that command's site again.
class UnflushedCallbacks : public Rule {
public:
    explicit UnflushedCallbacks(const Context& context)
        : Rule{context}, holds_{context.holds}, withholds_{!context.options.no_withholding} {}

    void on(const CallbackSet& e) {
        const Position& position = e.callback.event->position;
        const Point* command = position.unflushed();
        if (!command || !is_withheld(*command)) return;

        holds_.hold(e.callback);
        held_by_queue_[&command->chain->queue()].emplace_back(&e.callback);
        while (!by_deadline_.empty() && !holds_.holds(*by_deadline_.front().callback))
            by_deadline_.pop_front();
        by_deadline_.push_back(
            {&e.callback, host_.now() + flush_grace_ns, command->chain->queue().last, position.blocked()});
    }

    void on(const CallbackCalled& e) { holds_.release(e.callback); }
    void on(const CallbackReturned& e) { holds_.release(e.callback); }

    void on(const Placed& e) {
        if (e.caller.thread.callback.must_not_block && e.command.is_work() && !e.command.request.blocking)
            note_command_of_callback(e);
    }
    /// The cache is not used in callbacks.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

    void on(const Flushed& e) {
        const Chain& queue = e.queue.order.chain();
        suspicions_.flushed(queue, e.caller.thread.id, e.is_explicit);
        if (!held_by_queue_.empty()) release_held_by(queue);
        if (from_callbacks_.empty()) return;
        if (auto entry = from_callbacks_.extract(&queue)) entry.mapped().finding.withdraw();
    }

    void on(const ThreadEnded& e) { suspicions_.thread_ended(e.thread.id); }

    // A build can take seconds, and is no sign that the program is stuck.
    void on(const BuildBegins& /*event*/) { ++builds_; }
    void on(const BuildEnded& /*event*/) {
        --builds_;
        last_build_ = host_.now();
    }

    void on(const Tick& /*event*/) {
        const Time now = host_.now();
        while (!by_deadline_.empty() &&
               (!holds_.holds(*by_deadline_.front().callback) || by_deadline_.front().deadline <= now)) {
            Held held = std::move(by_deadline_.front());
            by_deadline_.pop_front();
            const Point* command = awaited_by(*held.callback);
            if (command && is_withheld(*command) && deserves_more_time(held, *command, now)) {
                held.deadline = now + flush_grace_ns;
                by_deadline_.push_back(std::move(held));
                continue;
            }
            holds_.release(*held.callback);
            if (!command) continue;
            given_up_.insert(command->command.site);
            Draft draft = describe(Fault::unflushed_callback, *command, held.callback->site);
            draft.announce = Announce::at_once;
            suspicions_.report(draft, *command, held.callback->setter);
        }
    }

    void on(const Exiting& /*event*/) {
        for (const Held& held : std::exchange(by_deadline_, {})) {
            const Position& position = held.callback->event->position;
            const Point* command = awaited_by(*held.callback);
            if (!command || position.blocked()) continue;
            findings_.report(describe(Fault::unflushed_callback, *command, held.callback->site));
            findings_.explain_unfinished(position);
        }
        for (auto& [queue, entry] : from_callbacks_) {
            entry.finding.withdraw();
            if (entry.position.at.seen_complete() || findings_.explains_unfinished(entry.position.at))
                continue;
            findings_.report(describe(Fault::unflushed_from_callback, entry.position.at, entry.callback));
            findings_.explain_unfinished(entry.position);
        }
    }

private:
    /// A program that keeps feeding the queue is not stuck yet, but held callbacks must not pile up for ever.
    static constexpr std::uint32_t most_extensions = 10;

    struct Held {
        Ref<const Callback> callback;
        Time deadline = 0;
        Seq queue_length = 0;
        bool was_blocked = false;
        std::uint32_t extensions = 0;
    };
    struct FromCallback {
        Position position;
        SiteId callback = 0;
        RetractableFinding finding;
    };

    bool is_withheld(const Point& command) const {
        return withholds_ && !given_up_.contains(command.command.site);
    }

    const Point* awaited_by(const Callback& callback) const {
        return holds_.holds(callback) ? callback.event->position.unflushed() : nullptr;
    }

    Draft describe(Fault fault, const Point& command, SiteId callback) const {
        return {fault, {findings_.command(Role::enqueued, command), {Role::callback_set, callback}}};
    }

    [[gnu::noinline]] void note_command_of_callback(const Placed& e) {
        const auto [entry, is_new] = from_callbacks_.try_emplace(&e.command.queue->order.chain());
        if (!is_new) return;
        const SiteId callback = e.caller.thread.callback.registered;
        Draft draft = describe(Fault::unflushed_from_callback, e.command.position.at, callback);
        draft.holds = Holds::if_stopped;
        draft.announce = Announce::when_stuck;
        entry->second = {e.command.position, callback, findings_.report(draft)};
    }

    void release_held_by(const Chain& queue) {
        const auto held = held_by_queue_.extract(&queue);
        if (!held) return;
        for (const Ref<const Callback>& callback : held.mapped()) {
            if (const Point* command = awaited_by(*callback)) {
                held_by_queue_[&command->chain->queue()].push_back(callback);
            } else {
                holds_.release(*callback);
            }
        }
    }

    bool deserves_more_time(Held& held, const Point& command, Time now) const {
        const bool blocked = held.callback->event->position.blocked();
        if (std::exchange(held.was_blocked, blocked) || blocked) return true;
        if (builds_ > 0 || (last_build_ != 0 && now - last_build_ < flush_grace_ns)) return true;
        const Seq length = command.chain->queue().last;
        return std::exchange(held.queue_length, length) != length && ++held.extensions <= most_extensions;
    }

    CallbackHolds& holds_;
    bool withholds_;
    FlushSuspicions suspicions_{findings_};
    std::unordered_set<SiteId> given_up_;
    std::unordered_map<const Chain*, std::vector<Ref<const Callback>>> held_by_queue_;
    std::deque<Held> by_deadline_;
    std::unordered_map<const Chain*, FromCallback> from_callbacks_;
    std::uint32_t builds_ = 0;
    Time last_build_ = 0;
};

}  // namespace cleat::rules
