// Puts the driver's events in the place of stand-ins, before any handler sees them.
#pragma once

#include "check/actions/stand_ins.hpp"
#include "check/api/queries.hpp"

namespace cleat::intercept {

/// A list of events as the driver knows them. They are not freed while this lives.
class RealEvents {
public:
    RealEvents(const Session& session, std::span<const model::Handle> given) : given_{given} {
        if (std::ranges::any_of(given, StandIns::is_stand_in)) replace(session);
    }

    /// The given one itself, if it has no stand-in.
    std::span<const model::Handle> list() const { return copy_.empty() ? given_ : copy_; }

private:
    void replace(const Session& session);

    std::span<const model::Handle> given_;
    std::vector<model::Handle> copy_;
    std::vector<StandIns::Real> held_;
};

// These handle a stand-in, and pass any other handle on to the usual handler.
Handler<decltype(clRetainEvent)> retain_event;
Handler<decltype(clReleaseEvent)> release_event;
Handler<decltype(clGetEventInfo)> query_event;
Handler<decltype(clGetEventProfilingInfo)> query_event_time;
Handler<decltype(clWaitForEvents)> await_events;
Handler<decltype(clSetUserEventStatus)> set_event_status;

}  // namespace cleat::intercept
