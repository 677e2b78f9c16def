#pragma once

#include "check/model/order/pending.hpp"
#include "check/track/context.hpp"
#include "protocol/recording.hpp"

namespace cleat::rules {

/// Writes what happens to the journal, for timelines and reference histories. It listens like a rule. It does
/// nothing unless it is on, and nothing but count commands once it has reached its limit.
class Recorder {
public:
    explicit Recorder(const Context& context)
        : journal_{context.findings.journal()}, host_{context.host}, on_{context.options.record} {}

    void on(const Created& e) {
        if (on_) write_object(e.caller, e.object);
    }
    void on(const Retained& e) { changed(e.caller, e.object, What::retained); }
    void on(const Released& e) { changed(e.caller, e.object, What::released); }
    void on(const UserEventSet& e) {
        changed(e.caller, e.event, e.cancels ? What::user_event_cancelled : What::user_event_opened);
    }
    void on(const CallbackSet& e) { changed(e.caller, *e.callback.event, What::callback_set); }
    void on(const CallbackCalled& e) {
        begin_span(e.caller, e.callback.notes, protocol::Span::What::callback);
    }
    void on(const CallbackReturned& e) {
        end_span(e.callback.notes);
        changed(e.caller, *e.callback.event, What::callback_returned);
    }
    void on(const WaitBegins& e) { begin_span(e.caller, e.wait.notes, protocol::Span::What::wait); }
    void on(const WaitEnded& e) { end_span(e.wait.notes); }
    void on(const BuildBegins& e) {
        begin_span(e.caller, e.caller.thread.notes, protocol::Span::What::build);
    }
    void on(const BuildEnded& e) { end_span(e.caller.thread.notes); }
    void on(const Enqueuing& e) {
        if (on_) e.command.notes.of<Began>().time = host_.now();
        e.caller.plan.time_command |= on_;
    }
    void on(const Enqueued& e) {
        if (has_begun()) e.caller.plan.time_record = write_command(e.caller, e.command, e.event);
    }
    void on(const Flushed& e) {
        if (on_ && e.news) write_flush(e.caller, e.queue);
    }
    void on(const Synchronizing& e);

    SkipUntil may_skip(const Repeat& /*repeat*/) const { return SkipUntil::only_if(!has_begun()); }

private:
    using What = protocol::Change::What;
    struct Began {
        Time time = 0;
    };
    /// A build's callback can build again.
    struct OpenSpans {
        SmallVector<protocol::Id, 1> records;
    };

    bool has_begun() const {
        return on_ || journal_.header().recording_ended.load(std::memory_order_relaxed) != 0;
    }
    void changed(const Caller& caller, const Object& object, What what) {
        if (on_) write_change(caller, object, what);
    }
    void begin_span(const Caller& caller, const Notes& notes, protocol::Span::What what);
    void end_span(const Notes& notes);
    void write_flush(const Caller& caller, const Queue& queue);
    protocol::Moment moment(const Caller& caller);
    void write_object(const Caller& caller, const Object& object);
    void write_change(const Caller& caller, const Object& object, protocol::Change::What what);
    protocol::Id write_command(const Caller& caller, const Command& command, const Event* event);

    protocol::Writer& journal_;
    Host& host_;
    bool on_;
    std::uint64_t commands_ = 0;
    Pending<protocol::Id> unsynchronized_;
};

}  // namespace cleat::rules
