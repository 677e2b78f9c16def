#pragma once

#include <set>

#include "check/record/device_time.hpp"
#include "check/track/context.hpp"

namespace cleat::rules {

/// Sums up where time goes, for --profile. It listens like a rule, and does nothing unless it is on.
///
/// A command that is to be timed gets a TimedCommand::Pointer in its notes. Whoever learns its times gives
/// them to its device.
class Profile {
public:
    explicit Profile(const Context& context)
        : model_{context.model},
          host_{context.host},
          on_{context.options.profile},
          sums_{context.findings.journal()} {}

    void on(const Enqueuing& e) {
        if (on_) begin_command(e);
    }
    void on(const Placed& e) {
        if (on_) returned(e.command);
    }
    void on(const Enqueued& e) {
        if (on_) count_command(e);
    }
    void on(const Flushed& e) {
        if (on_) flushed(e.queue);
    }
    void on(const UserEventSetting& e);
    void on(const WaitBegins& e) {
        if (on_) e.wait.notes.of<OpenSpans>().begin(HostSpan::What::wait, e.caller, host_.now());
    }
    void on(const WaitReturning& e) {
        if (on_) end_span(e.wait.notes);
    }
    void on(const BuildBegins& e) {
        if (on_) e.caller.thread.notes.of<OpenSpans>().begin(HostSpan::What::build, e.caller, host_.now());
    }
    void on(const BuildEnded& e) {
        if (on_) end_span(e.caller.thread.notes);
    }
    void on(const HeldUp& e) {
        if (!on_ || devices_.empty()) return;
        devices_.begin()->second.leave_out(e.caller.thread.id, e.began, host_.now());
        forget_old_spans();
    }
    void on(const Exiting& /*event*/);

    SkipUntil may_skip(const Repeat& /*repeat*/) const { return SkipUntil::only_if(!on_); }

private:
    /// A build's callback can build again.
    struct OpenSpans {
        void begin(HostSpan::What what, const Caller& caller, Time now) {
            spans.push_back({what, caller.thread.id, caller.site, now});
        }
        SmallVector<HostSpan, 1> spans;
    };
    struct QueueState {
        std::deque<std::weak_ptr<TimedCommand>> unflushed;
        std::shared_ptr<Milestone> latest;
        Milestones behind_fences;  ///< What its markers and barriers wait for, and so its next command.
    };
    struct EventState {
        Milestones milestones;
    };

    void begin_command(const Enqueuing& e);
    void returned(const Command& command);
    void count_command(const Enqueued& e);
    void flushed(const Queue& queue);
    Milestones awaited_by(const Command& command);
    protocol::TimeSum* sum_for(const Caller& caller, const Command& command, std::uint64_t& bytes);
    void end_span(const Notes& notes);
    void forget_old_spans();

    const Model& model_;
    Host& host_;
    bool on_;
    TimeSums sums_;
    HostSpans spans_;
    std::map<Handle, DeviceTime> devices_;
    std::map<std::uint64_t, std::weak_ptr<Milestone>> user_events_;  ///< The unset ones, by serial number.
};

}  // namespace cleat::rules
