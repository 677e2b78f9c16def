#pragma once

#include <cleat/future.hpp>

namespace cleat {

namespace detail {
struct promise_state;

class promise_handle : public handle<promise_state> {
public:
    promise_handle() = default;
    /// Continuations of its future run on that context's thread.
    explicit promise_handle(const context& owner, site where = site::current());

    void set_exception(const std::exception_ptr& reason, site where = site::current()) const;

protected:
    event result(site where) const;
    void complete(std::shared_ptr<void> value, const std::exception_ptr& reason, site where) const;
};
}  // namespace detail

/// Work that the host ends, from any thread.
///
///     cleat::promise<std::vector<float>> frame{ctx};
///     queue.write(input, frame.get_future());
///     frame.set_value(read_frame());
///
/// A second set_value() or set_exception() throws. Letting go of the last copy before the first fails the
/// future with errc::cancelled.
template <class T = void>
class promise : public detail::promise_handle {
public:
    using promise_handle::promise_handle;

    future<T> get_future(detail::site where = detail::site::current()) const {
        return detail::event_cast<future<T>>(result(where));
    }

    void set_value(T value, detail::site where = detail::site::current()) const {
        complete(std::make_shared<T>(std::move(value)), nullptr, where);
    }
};

/// The same without a value.
template <>
class promise<void> : public detail::promise_handle {
public:
    using promise_handle::promise_handle;

    event get_future(detail::site where = detail::site::current()) const { return result(where); }
    void set_value(detail::site where = detail::site::current()) const { complete(nullptr, nullptr, where); }
};

}  // namespace cleat
