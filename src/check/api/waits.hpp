// Handlers of calls that flush, wait and poll.
#pragma once

#include "check/api/queries.hpp"

namespace cleat::intercept {

/// A blocking call in progress. While it lives, the journal says what the thread waits for.
class Blocked {
public:
    Blocked(Call& call, model::Wait wait);
    Blocked(const Blocked&) = delete;
    Blocked& operator=(const Blocked&) = delete;
    ~Blocked();

    const model::Wait& wait() const { return wait_; }

    /// After the driver has returned: goes on blocking where a strict driver would.
    void returned(cl_int code);

private:
    Call& call_;
    model::Wait wait_;
};

Handler<decltype(clFlush)> flush;
Handler<decltype(clFinish)> finish;
Handler<decltype(clWaitForEvents)> wait_for_events;
Handler<decltype(clGetEventInfo)> get_event_info;
Handler<decltype(clSetUserEventStatus)> set_user_event_status;

}  // namespace cleat::intercept
