#pragma once

#include <CL/cl.h>

#include "check/findings/flush_suspicions.hpp"
#include "check/rules/rule.hpp"

namespace cleat::rules {

/// missing-flush, for waits and polls.
///
/// The calls alone cannot tell whether a flush is yet to come, so this acts as the strictest driver would: a
/// wait or a poll that needs an unflushed command is held back until the flush. When the grace runs out there
/// is a finding, and nothing is held back for that command's site again. What the program does later can
/// refute it.
class UnflushedWaits : public Rule {
public:
    explicit UnflushedWaits(const Context& context)
        : Rule{context}, withholds_{!context.options.no_withholding} {}

    void on(const WaitBegins& e) { diagnose(e.wait); }

    void on(const WaitReturning& e) {
        auto* stuck = e.wait.notes.find<StuckWait>();
        if (!stuck) return;
        const Point* command = stuck->diagnosis ? first_unflushed(e.wait) : nullptr;
        if (command && is_withheld(*command)) {
            const Time now = host_.now();
            if (stuck->deadline == 0) stuck->deadline = now + flush_grace_ns;
            if (now < stuck->deadline) {
                e.caller.plan.hold_until = stuck->deadline;
                return;
            }
            given_up_.emplace(command->command.site, Fault::unflushed_poll_guessed);
        }
        if (command) suspicions_.report(describe(e.wait, *command), *command, e.caller.thread.id);
        stuck->diagnosis.withdraw();
    }

    void on(const WaitEnded& e) {
        if (auto* stuck = e.wait.notes.find<StuckWait>()) stuck->diagnosis.withdraw();
    }

    void on(const Polling& e) {
        auto* polls = e.event.notes.find<Polls>();
        if (polls && polls->verdict && polls->site == e.caller.site) refute(*polls, e.caller);
        const Point* command = e.event.position.unflushed();
        if (command && !e.event.position.at.seen_complete())
            judge_poll(e, *command, e.event.notes.of<Polls>());
    }

    void on(const Flushed& e) {
        suspicions_.flushed(e.queue.order.chain(), e.caller.thread.id, e.is_explicit);
        if (!e.news) return;
        for (const Wait* wait : model_.open_waits) diagnose(*wait);
        std::erase_if(stuck_polls_, [](StuckPoll& poll) {
            if (!poll.position.unflushed()) poll.diagnosis.withdraw();
            return !poll.diagnosis;
        });
    }

    void on(const ThreadEnded& e) { suspicions_.thread_ended(e.thread.id); }

private:
    /// Fewer are a glance at the status, not a wait for it.
    static constexpr std::uint64_t least_polls = 3;
    static constexpr std::uint64_t least_spin_polls = 1000;
    static constexpr std::size_t most_stuck_polls = 64;

    struct StuckWait {
        RetractableFinding diagnosis;  ///< In case the call never returns.
        Time deadline = 0;
    };
    /// Of an event whose command is unflushed.
    struct Polls {
        std::uint64_t count = 0;
        Time first = 0;
        std::uint64_t sleeps_before = 0;
        bool is_judged = false;
        bool is_diagnosed = false;
        // Of the poll that was told "complete".
        RetractableFinding verdict;
        SiteId site = 0;
        Point command;
    };
    struct StuckPoll {
        Position position;
        RetractableFinding diagnosis;
    };

    static const Point* first_unflushed(const Wait& wait) {
        for (const Position& target : wait.targets) {
            if (const Point* command = target.unflushed()) return command;
        }
        return nullptr;
    }

    bool is_withheld(const Point& command) const {
        return withholds_ && !given_up_.contains(command.command.site);
    }

    Draft describe(const Wait& wait, const Point& command) const {
        return {Fault::unflushed_dependency,
                {findings_.command(Role::enqueued, command), {Role::waited, wait.site}},
                std::string{findings_.journal().call_at(wait.site)}};
    }

    Draft describe(Fault fault, const Polling& poll, const Point& command) const {
        return {fault, {findings_.command(Role::enqueued, command), {Role::polled, poll.caller.site}}};
    }

    RetractableFinding report_if_stopped(Draft draft) {
        draft.holds = Holds::if_stopped;
        draft.announce = Announce::when_stuck;
        return findings_.report(draft);
    }

    void diagnose(const Wait& wait) {
        if (const Point* command = first_unflushed(wait)) {
            auto& stuck = wait.notes.of<StuckWait>();
            if (!stuck.diagnosis) stuck.diagnosis = report_if_stopped(describe(wait, *command));
        } else if (auto* stuck = wait.notes.find<StuckWait>()) {
            stuck->diagnosis.withdraw();
        }
    }

    void judge_poll(const Polling& poll, const Point& command, Polls& polls) {
        // Behind a user event the command cannot finish anyway, and whoever sets that may flush too.
        if (polls.count == 0 || poll.event.position.blocked()) {
            polls.count = 0;
            polls.first = host_.now();
            polls.sleeps_before = host_.sleeps();
        }
        ++polls.count;
        const bool withheld = is_withheld(command);
        if (polls.count < least_polls || (withheld && host_.now() - polls.first < flush_grace_ns)) {
            poll.caller.plan.show_queued = withheld;
            return;
        }
        if (poll.status != CL_COMPLETE) return diagnose(poll, command, polls);
        if (std::exchange(polls.is_judged, true)) return;

        // A loop that sleeps or works between polls may be a progress display, which would have ended by
        // itself.
        const bool spins =
            polls.count >= least_spin_polls && 2 * (host_.sleeps() - polls.sleeps_before) < polls.count;
        const Fault fault =
            given_up_
                .emplace(command.command.site, spins ? Fault::unflushed_poll : Fault::unflushed_poll_guessed)
                .first->second;
        Draft draft = describe(fault, poll, command);
        if (fault == Fault::unflushed_poll) draft.announce = Announce::at_once;
        polls.verdict = suspicions_.report(draft, command, poll.caller.thread.id);
        polls.site = poll.caller.site;
        polls.command = command;
        end_diagnosis(poll.event.position);
    }

    /// The driver itself has not finished the command. If the program is stopped meanwhile, this was why.
    void diagnose(const Polling& poll, const Point& command, Polls& polls) {
        if (stuck_polls_.size() == most_stuck_polls || std::exchange(polls.is_diagnosed, true)) return;
        stuck_polls_.push_back(
            {poll.event.position, report_if_stopped(describe(Fault::unflushed_poll, poll, command))});
    }

    void end_diagnosis(const Position& position) {
        std::erase_if(stuck_polls_, [&](StuckPoll& poll) {
            if (poll.position.at.same_as(position.at)) poll.diagnosis.withdraw();
            return !poll.diagnosis;
        });
    }

    /// A loop that goes on after it was told "complete" was not waiting for that.
    void refute(Polls& polls, const Caller& caller) {
        suspicions_.withdraw(std::exchange(polls.verdict, {}), polls.command, caller.thread.id);
        given_up_.erase(polls.command.command.site);
    }

    bool withholds_;
    FlushSuspicions suspicions_{findings_};
    std::unordered_map<SiteId, Fault> given_up_;  ///< By the command's site, with the verdict on its polls.
    std::vector<StuckPoll> stuck_polls_;
};

}  // namespace cleat::rules
