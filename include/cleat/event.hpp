#pragma once

#include <cleat/handle.hpp>

#include <chrono>
#include <functional>
#include <stop_token>

namespace cleat {

class context;

namespace detail {
class event_state;
}

/// Takes a task and runs it once, on any thread. If it drops the task instead, the continuation's
/// result fails with errc::cancelled.
using executor = std::function<void(std::function<void()>)>;

/// When a command passed each stage, on the device's clock.
struct profile {
    std::chrono::nanoseconds queued, submitted, started, ended;

    std::chrono::nanoseconds duration() const { return ended - started; }
};

/// The end of some work, in success or in an error. A value: copy, overwrite, reset or drop it at will.
///
///     cleat::event done = queue.submit(step, n, state);
///     done.then([] { std::puts("stepped"); });
///
/// Whatever looks at an event also makes its work progress, so there is nothing to flush.
class event : public detail::handle<detail::event_state> {
public:
    event() = default;
    /// Follows an event from outside, which may be a user event or belong to any context.
    event(const context& owner, owned<cl_event> native, detail::site where = detail::site::current());

    /// Sleeps until the end, and throws the work's error if it had one. Throws errc::deadlock if the work
    /// waits in a cycle, or for the calling continuation, job or foreign call.
    void wait(detail::site where = detail::site::current()) const;

    /// The same, but returns false when the time is up.
    [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout,
                                detail::site where = detail::site::current()) const;

    /// As those two, but they also return false once a stop is requested. The work goes on.
    [[nodiscard]] bool wait(const std::stop_token& stop, detail::site where = detail::site::current()) const;
    [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout, const std::stop_token& stop,
                                detail::site where = detail::site::current()) const;

    /// Whether the work has ended, in either way. Never blocks.
    [[nodiscard]] bool ready(detail::site where = detail::site::current()) const;

    /// Calls `function()` after success; an error skips it and passes on to the result. The result is an
    /// event, or a future of what the function returns. If it returns an event or a future, the result
    /// ends with that.
    ///
    /// A context's continuations run one at a time on a thread of its own, never inside this call.
    template <class Function>
    auto then(Function function, detail::site where = detail::site::current()) const;

    /// Calls `function(ended_event)` after success or failure. Its wait() tells which, without blocking.
    template <class Function>
    auto always(Function function, detail::site where = detail::site::current()) const;

    /// The same event, whose then(), always() and co_await go to `target`.
    [[nodiscard]] event via(executor target, detail::site where = detail::site::current()) const;

    /// Waits, and gives the times of a command of a profiling queue.
    cleat::profile profile(detail::site where = detail::site::current()) const;

    /// Borrowed, and flushed. Throws if the driver has no event for it: the command is held, or was
    /// cancelled or empty, or this is the result of a continuation.
    cl_event native(detail::site where = detail::site::current()) const;
};

}  // namespace cleat
