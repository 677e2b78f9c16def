#pragma once

#include "check/model/command.hpp"
#include "check/model/host.hpp"
#include "check/model/order/pending.hpp"
#include "protocol/recording.hpp"
#include "protocol/writer.hpp"

namespace cleat::rules {

/// Writes what happens to the journal, for timelines and reference histories. Does nothing unless
/// it is on, and nothing but count commands once it has reached its limit.
class Recorder {
public:
    Recorder(protocol::Writer& journal, model::Host& host, bool on)
        : journal_{journal}, host_{host}, on_{on} {}

    bool on() const { return on_; }
    /// The time, if it will be needed.
    model::Time start() const { return on_ ? host_.now() : 0; }

    void created(const model::Caller& caller, const model::Object& object) {
        if (on_) write_object(caller, object);
    }
    void changed(const model::Caller& caller, const model::Object& object, protocol::Change::What what) {
        if (on_) write_change(caller, object, what);
    }
    /// Gives the command's record, or 0.
    protocol::Id enqueued(const model::Caller& caller, const model::Command& command,
                          const model::Event* event) {
        if (!on_ && journal_.header().recording_ended.load(std::memory_order_relaxed) == 0) return 0;
        return write_command(caller, command, event);
    }
    void flushed(const model::Caller& caller, const model::Queue& queue);
    void synchronized(const model::Position& position, model::SiteId site);

    protocol::Id begin_span(const model::Caller& caller, protocol::Span::What what);
    void end_span(protocol::Id span);

private:
    struct Unsynchronized {
        protocol::Id record;
        model::Ref<model::Chain> chain;
    };

    protocol::Moment moment(const model::Caller& caller);
    void write_object(const model::Caller& caller, const model::Object& object);
    void write_change(const model::Caller& caller, const model::Object& object, protocol::Change::What what);
    protocol::Id write_command(const model::Caller& caller, const model::Command& command,
                               const model::Event* event);

    protocol::Writer& journal_;
    model::Host& host_;
    bool on_;
    std::uint64_t commands_ = 0;
    model::Pending<Unsynchronized> unsynchronized_;
};

}  // namespace cleat::rules
