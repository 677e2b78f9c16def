#pragma once

#include <cleat/error.hpp>

#include <functional>

namespace cleat {

/// Calls `body`, and waits for all that was started in it: commands, host steps, batches, continuations and
/// coroutines, and whatever those steps and continuations start. So all of them may borrow the caller's
/// variables.
///
///     std::vector<float> result(n);
///     cleat::scope([&] {
///         queue.run(step, n, state);
///         queue.read(state, cleat::borrow_until_done(result));
///     });
///
/// Then it throws what `body` threw, or else the first error of that work which no wait has thrown. If `body`
/// throws, its commands that are still held are cancelled, and its continuations and coroutines stop waiting
/// for gates and promises, as if those had been cancelled. Work that other threads start is not part of it.
/// Inside a continuation it throws errc::deadlock, before calling `body`.
void scope(const std::function<void()>& body, detail::site where = detail::site::current());

}  // namespace cleat
