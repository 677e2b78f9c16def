#pragma once

#include "check/process/session.hpp"

namespace cleat::intercept {

/// One OpenCL call of the program's.
class Call : public Session {
public:
    explicit Call(Entrance entrance)
        : caller{thread(), site_of(entrance)}, entrance_{state().entrance, entrance} {
        state().begin_call();
        // Callbacks run on the driver's threads, which are not ours to watch.
        was_armed_ = page_watch::enabled() && thread().callback.description.empty();
    }

    /// Reports a failure that no retry can excuse. Gives the code back.
    std::int32_t result(std::int32_t code) {
        if (code == 0) return code;
        lock();
        tracker().failed(rules::CallFailed{caller, code, take_driver_message()});
        return code;
    }

    model::Caller caller;

private:
    Setting<Entrance> entrance_;
};

}  // namespace cleat::intercept
