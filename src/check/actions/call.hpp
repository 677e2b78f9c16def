#pragma once

#include "check/process/session.hpp"

namespace cleat::intercept {

/// One OpenCL call of the program's.
class Call : public Session {
public:
    explicit Call(Entrance entrance)
        : caller{thread(), site_of(entrance)}, entrance_{state().entrance, entrance} {
        state().begin_call();
        page_watch::restore_key();
        // Callbacks run on the driver's threads, which are not ours to watch.
        was_armed_ = thread().callback.description.empty();
        if (known().follows_failure) tracker().going_on(entrance.call);
    }

    /// Reports a failure that no retry can excuse. Gives the code back.
    std::int32_t result(std::int32_t code) {
        if (code == 0) return code;
        lock();
        tracker().failed(rules::CallFailed{caller, code, why_failed(code)});
        return code;
    }
    /// The same for a call that may just be asking what is supported.
    std::int32_t answer(std::int32_t code) {
        if (code == 0) return code;
        lock();
        tracker().probe_failed({caller, code, why_failed(code)});
        return code;
    }

    model::Caller caller;

private:
    Setting<Entrance> entrance_;
};

}  // namespace cleat::intercept
