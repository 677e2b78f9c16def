#pragma once

#include <cleat/event.hpp>

namespace cleat {

namespace detail {
struct gate_state;
}

/// Holds back a queue's later commands. Made by queue::hold().
///
///     cleat::gate go = queue.hold();
///     queue.write(input, std::move(data));
///     go.open();
///
/// Held commands stay in cleat, not in the driver, so anything may be released behind a gate. The first
/// open() or cancel(), from any thread, decides. Letting go of the last copy before that cancels.
class gate : public detail::handle<detail::gate_state> {
public:
    gate() = default;

    void open(detail::site where = detail::site::current()) const;

    /// Fails the commands that the queue was given since hold(), with errc::cancelled. Commands of any
    /// queue that read what those would have written fail too, until it is overwritten.
    void cancel(detail::site where = detail::site::current()) const;

    /// Ends when the gate opens, and fails if it is cancelled.
    event opened(detail::site where = detail::site::current()) const;
};

}  // namespace cleat
