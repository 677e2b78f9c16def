#pragma once

#include <cleat/event.hpp>

#include <concepts>
#include <new>
#include <span>
#include <tuple>
#include <vector>

namespace cleat {

namespace detail {
std::shared_ptr<void> take_value(const event& source, site where);
}

/// An event that ends with a value. The value is moved out once, by get(), then() or co_await.
template <class T>
class future : public event {
public:
    using value_type = T;

    // Declared, so that this is no aggregate, which braces would make from an event of any other type.
    future() = default;

    /// Waits as wait() does.
    T get(detail::site where = detail::site::current()) const {
        return std::move(*static_cast<T*>(detail::take_value(*this, where).get()));
    }

    /// As event::then(), calling `function(value)`.
    template <class Function>
    auto then(Function function, detail::site where = detail::site::current()) const;

    /// As event::always(), calling `function(ended_future)`.
    template <class Function>
    auto always(Function function, detail::site where = detail::site::current()) const;

    [[nodiscard]] future via(executor target, detail::site where = detail::site::current()) const;
};

/// Ends when all have ended, with the error of the first that failed, if any did. Futures among them
/// keep their values. The events may belong to different contexts.
event when_all(std::span<const event> events, detail::site where = detail::site::current());

/// Ends when the first one ends: with its index, or with its error.
future<std::size_t> when_any(std::span<const event> events, detail::site where = detail::site::current());

template <std::derived_from<event>... Events>
event when_all(const event& first, const Events&... others) {
    const event events[] = {first, others...};
    return when_all(std::span{events});
}

template <std::derived_from<event>... Events>
future<std::size_t> when_any(const event& first, const Events&... others) {
    const event events[] = {first, others...};
    return when_any(std::span{events});
}

namespace detail {

template <class Handle>
Handle event_cast(event source) {
    return wrap<Handle>(std::move(state_of(source)));
}

/// What a continuation left: a value, or more work to end with, or neither.
struct outcome {
    std::shared_ptr<void> value;
    event rest;
    bool rest_has_value = false;
};

class continuation {
public:
    virtual ~continuation() = default;

    // Small ones are recycled, since one thread makes them and another frees them.
    static void* operator new(std::size_t bytes);
    static void operator delete(void* memory, std::size_t bytes) noexcept;
    static void* operator new(std::size_t bytes, std::align_val_t step) {
        return ::operator new(bytes, step);
    }
    static void operator delete(void* memory, std::align_val_t step) noexcept {
        ::operator delete(memory, step);
    }

    virtual outcome run(const event& source) = 0;
    /// Called in place of run() if an executor drops the task. Returns whether it passed the error on.
    virtual bool abandon(const std::exception_ptr& /*reason*/) { return false; }
};

/// `at_once` is `on_success` for cleat's own short functions, which run on the thread that ends the source.
enum class trigger : unsigned char { on_success, always, at_once };

event chain(const event& source, std::unique_ptr<continuation> work, trigger when, site where);
event reroute(const event& source, executor target, bool has_value, site where);

template <class Function>
class continuation_of final : public continuation {
    using returned = std::remove_cvref_t<std::invoke_result_t<Function&, const event&>>;
    static constexpr bool returns_work = std::is_base_of_v<event, returned>;

public:
    using result = std::conditional_t<std::is_void_v<returned>, event,
                                      std::conditional_t<returns_work, returned, future<returned>>>;

    explicit continuation_of(Function function) : function_(std::move(function)) {}

    outcome run(const event& source) override {
        if constexpr (std::is_void_v<returned>) {
            function_(source);
            return {};
        } else if constexpr (returns_work) {
            event rest = function_(source);
            if (!rest) throw error(errc::invalid_argument, "a continuation returned an empty event");
            return {nullptr, std::move(rest), !std::is_same_v<returned, event>};
        } else {
            return {std::make_shared<returned>(function_(source)), {}};
        }
    }

private:
    Function function_;
};

template <class Function>
auto attach(const event& source, trigger when, site where, Function function) {
    using work = continuation_of<Function>;
    return event_cast<typename work::result>(
        chain(source, std::make_unique<work>(std::move(function)), when, where));
}

}  // namespace detail

template <class Function>
auto event::then(Function function, detail::site where) const {
    return detail::attach(*this, detail::trigger::on_success, where,
                          [call = std::move(function)](const event&) mutable { return call(); });
}

template <class Function>
auto event::always(Function function, detail::site where) const {
    return detail::attach(*this, detail::trigger::always, where, std::move(function));
}

template <class T>
template <class Function>
auto future<T>::then(Function function, detail::site where) const {
    return detail::attach(*this, detail::trigger::on_success, where,
                          [call = std::move(function), where](const event& source) mutable {
                              return call(detail::event_cast<future>(source).get(where));
                          });
}

template <class T>
template <class Function>
auto future<T>::always(Function function, detail::site where) const {
    return detail::attach(*this, detail::trigger::always, where,
                          [call = std::move(function)](const event& source) mutable {
                              return call(detail::event_cast<future>(source));
                          });
}

template <class T>
future<T> future<T>::via(executor target, detail::site where) const {
    return detail::event_cast<future>(detail::reroute(*this, std::move(target), true, where));
}

/// As when_all(), but it takes the futures' values: `auto [x, y] = when_all_values(a, b).get();`
template <class... T>
future<std::tuple<T...>> when_all_values(const future<T>&... futures) {
    return detail::attach(when_all(futures...), detail::trigger::at_once, detail::site::current(),
                          [futures...](const event&) { return std::tuple<T...>{futures.get()...}; });
}

template <class T>
future<std::vector<T>> when_all_values(std::vector<future<T>> futures,
                                       detail::site where = detail::site::current()) {
    const event all = when_all(std::vector<event>(futures.begin(), futures.end()), where);
    return detail::attach(all, detail::trigger::at_once, where,
                          [ended = std::move(futures), where](const event&) {
                              std::vector<T> values;
                              values.reserve(ended.size());
                              for (const future<T>& one : ended) values.push_back(one.get(where));
                              return values;
                          });
}

}  // namespace cleat
