#pragma once

#include <unordered_map>

#include "check/findings/flush_suspicions.hpp"
#include "check/rules/repairs/repair_rule.hpp"

namespace cleat::rules {

/// Repairs missing-flush: flushes whatever a wait, a poll or a callback needs.
///
/// That harms no program, since a driver may start any command at any time. But a correct program may flush a
/// moment later, and must not be listed. So the first poll or callback at each site is a *trial*: it is held
/// back as by the strictest driver, to see whether the program flushes by itself.
class FlushRepairs : public RepairRule {
public:
    explicit FlushRepairs(const Context& context) : RepairRule{context}, holds_{context.holds} {}

    void on(const WaitBegins& e) {
        for (const Position& target : e.wait.targets) {
            const Point* command = flush(Fault::unflushed_dependency, e.caller, target);
            if (!command) continue;
            Draft draft = describe(Fault::unflushed_dependency, *command, {Role::waited, e.wait.site});
            draft.subject = findings_.journal().call_at(e.wait.site);
            suspicions_.report(draft, *command, e.caller.thread.id);
        }
    }

    void on(const Polling& e) {
        const Position& position = e.event.position;
        if (!position.unflushed()) return;
        if (position.at.seen_complete()) return refute(e);
        const bool is_first = flush(Fault::unflushed_poll, e.caller, position) != nullptr;
        Trial& trial = trials_[e.caller.site];
        if (is_first && (!trial.command || !trial.command.unflushed())) trial = {position, trial.is_faulty};
        bool counts = is_first && trial.is_faulty;
        if (!trial.is_faulty && trial.command.at.same_as(position.at) && !position.blocked()) {
            counts = trial.is_faulty = ++trial.polls == least_polls;
            e.caller.plan.show_queued = !counts;
        }
        if (!counts) return;
        const Point& command = *position.unflushed();
        e.event.notes.of<CountedPoll>() = {
            e.caller.site, command,
            suspicions_.report(describe(Fault::unflushed_poll, command, {Role::polled, e.caller.site}),
                               command, e.caller.thread.id)};
        latest_polled_[e.caller.thread.id] = &e.event;
    }

    void on(const CallbackSet& e) {
        const Position& position = e.callback.event->position;
        if (!options_.mends(Fault::unflushed_callback) || !position.unflushed()) return;
        flush(Fault::unflushed_callback, e.caller, position);
        const auto [trial, is_new] = trials_.try_emplace(e.caller.site);
        if (trial->second.is_faulty) report(e.callback);
        if (!is_new) return;
        holds_.hold(e.callback);
        held_.push_back({&e.callback, host_.now() + grace_ns, model_.commands});
    }

    void on(const CallbackCalled& e) { holds_.release(e.callback); }
    void on(const CallbackReturned& e) { holds_.release(e.callback); }

    /// Nobody may be left to flush what a callback enqueues.
    void on(const Enqueued& e) {
        if (!e.caller.thread.callback.must_not_block || !options_.mends(Fault::unflushed_from_callback))
            return;
        e.caller.plan.flush_after = true;
        Flushes& flushes = e.command.queue->order.chain().notes.of<Flushes>();
        flushes.by_repair = e.command.position.at.command.seq;
        if (!e.command.is_work() || e.command.request.blocking || flushes.from_callback) return;
        flushes.from_callback =
            findings_.report(describe(Fault::unflushed_from_callback, e.command.position.at,
                                      {Role::callback_set, e.caller.thread.callback.registered}));
    }

    /// The program may wait for the object's destructor callback, and for nothing else.
    void on(const LastRelease& e) {
        if (e.object.type == Type::memory && e.object.destructors > 0)
            flush(Fault::unflushed_callback, e.caller, static_cast<const Memory&>(e.object).last_use);
    }

    void on(const Flushed& e) {
        const Chain& queue = e.queue.order.chain();
        suspicions_.flushed(queue, e.caller.thread.id, e.is_explicit);
        refute_glance(e.caller.thread.id);
        if (auto* flushes = queue.notes.find<Flushes>()) flushes->from_callback.withdraw();
        std::erase_if(held_, [&](const Held& held) {
            if (!held.callback->event->position.unflushed()) holds_.release(*held.callback);
            return !holds_.holds(*held.callback);
        });
    }

    void on(const Tick& /*event*/) { end_trials(host_.now()); }
    void on(const Leaving& /*event*/) { end_trials(std::numeric_limits<Time>::max()); }
    void on(const ThreadEnded& e) {
        suspicions_.thread_ended(e.thread.id);
        latest_polled_.erase(e.thread.id);
    }

private:
    /// Fewer are a glance at the status, not a wait for it.
    static constexpr std::uint32_t least_polls = 3;
    static constexpr Time grace_ns = 250'000'000;
    static constexpr std::uint32_t most_extensions = 4;

    /// Of a queue. The model has only the program's own flushes.
    struct Flushes {
        Seq by_repair = 0;
        RetractableFinding from_callback;
    };
    struct Trial {
        Position command;
        bool is_faulty = false;
        std::uint32_t polls = 0;
    };
    /// Of an event.
    struct CountedPoll {
        SiteId site = 0;
        Point command;
        RetractableFinding finding;
    };
    struct Held {
        Ref<const Callback> callback;
        Time deadline = 0;
        std::uint64_t commands = 0;
        std::uint32_t extensions = 0;
    };

    /// Plans to flush all that the command needs. Gives one of the commands that this starts.
    const Point* flush(Fault fault, const Caller& caller, const Position& command) const {
        if (!options_.mends(fault)) return nullptr;
        const Point* first = nullptr;
        command.for_each_before(Stage::flushed, [&](const Point& point) {
            if (has_reached(point, Stage::flushed)) return;
            Chain& chain = point.chain->queue();
            Seq& flushed = chain.notes.of<Flushes>().by_repair;
            const Queue* queue = flushed < point.command.seq ? model_.queue_of(point) : nullptr;
            if (!queue) return;
            flushed = chain.last;
            caller.plan.more().flush.emplace_back(queue);
            if (!first) first = &point;
        });
        return first;
    }

    Draft describe(Fault fault, const Point& command, const Part& reason) const {
        Draft draft{fault, {findings_.command(Role::enqueued, command), reason}};
        draft.repaired = true;
        return draft;
    }

    void report(const Callback& callback) {
        const Point& command = *callback.event->position.unflushed();
        suspicions_.report(describe(Fault::unflushed_callback, command, {Role::callback_set, callback.site}),
                           command, callback.setter);
    }

    /// A loop that goes on after it was told "complete" was not waiting for that.
    void refute(const Polling& poll) {
        auto* counted = poll.event.notes.find<CountedPoll>();
        if (counted && counted->finding && counted->site == poll.caller.site)
            suspicions_.withdraw(std::exchange(counted->finding, {}), counted->command,
                                 poll.caller.thread.id);
    }

    /// A loop that gives up before "complete", and then flushes or waits, needed no flush either.
    void refute_glance(ThreadId thread) {
        const auto polled = latest_polled_.find(thread);
        if (polled == latest_polled_.end() || polled->second->position.unflushed()) return;
        const Ref<const Event> event = std::move(latest_polled_.extract(polled).mapped());
        auto& counted = event->notes.of<CountedPoll>();
        if (event->position.at.seen_complete() || !counted.finding) return;
        suspicions_.withdraw(std::exchange(counted.finding, {}), counted.command, thread);
        trials_[counted.site].is_faulty = false;
    }

    void end_trials(Time now) {
        std::erase_if(held_, [&](Held& held) {
            if (!holds_.holds(*held.callback)) return true;
            if (now < held.deadline) return false;
            // A program that is still enqueuing is not stuck.
            const bool is_busy = std::exchange(held.commands, model_.commands) != model_.commands;
            if (is_busy && now != std::numeric_limits<Time>::max() && ++held.extensions <= most_extensions) {
                held.deadline = now + grace_ns;
                return false;
            }
            holds_.release(*held.callback);
            const Position& position = held.callback->event->position;
            if (position.unflushed() && !position.blocked()) {
                trials_[held.callback->site].is_faulty = true;
                report(*held.callback);
            }
            return true;
        });
    }

    CallbackHolds& holds_;
    FlushSuspicions suspicions_{findings_};
    std::unordered_map<SiteId, Trial> trials_;
    std::vector<Held> held_;
    std::unordered_map<ThreadId, Ref<const Event>> latest_polled_;  ///< Whose poll was counted.
};

}  // namespace cleat::rules
