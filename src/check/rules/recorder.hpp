#pragma once

#include "check/model/command.hpp"
#include "check/model/host.hpp"
#include "check/model/pending.hpp"
#include "check/wire/recording.hpp"
#include "check/wire/writer.hpp"

namespace cleat::rules {

/// Writes what happens to the journal, for timelines and reference histories. Does nothing unless
/// it is on, and nothing but count commands once it has reached its limit.
class Recorder {
public:
    Recorder(wire::Writer& journal, model::Host& host, bool on) : journal_{journal}, host_{host}, on_{on} {}

    bool on() const { return on_; }
    /// The time, if it will be needed.
    model::Time start() const { return on_ ? host_.now() : 0; }

    void created(const model::Caller& caller, const model::Object& object) {
        if (on_) write_object(caller, object);
    }
    void changed(const model::Caller& caller, const model::Object& object, wire::Change::What what) {
        if (on_) write_change(caller, object, what);
    }
    /// Gives the command's record, or 0.
    wire::Id enqueued(const model::Caller& caller, const model::Command& command, const model::Event* event) {
        if (!on_ && journal_.header().recording_ended.load(std::memory_order_relaxed) == 0) return 0;
        return write_command(caller, command, event);
    }
    void flushed(const model::Caller& caller, const model::Queue& queue);
    void synchronized(const model::Position& position, model::SiteId site);

    wire::Id begin_span(const model::Caller& caller, wire::Span::What what);
    void end_span(wire::Id span);

private:
    struct Unsynchronized {
        wire::Id record;
        model::Ref<model::Lane> lane;
    };

    wire::Moment moment(const model::Caller& caller);
    void write_object(const model::Caller& caller, const model::Object& object);
    void write_change(const model::Caller& caller, const model::Object& object, wire::Change::What what);
    wire::Id write_command(const model::Caller& caller, const model::Command& command,
                           const model::Event* event);

    wire::Writer& journal_;
    model::Host& host_;
    bool on_;
    std::uint64_t commands_ = 0;
    model::Pending<Unsynchronized> unsynchronized_;
};

}  // namespace cleat::rules
