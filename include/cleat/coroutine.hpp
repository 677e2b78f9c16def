// Events and futures can be awaited in any coroutine, and a coroutine can return either:
//
//     cleat::future<float> first(cleat::queue queue, cleat::buffer<float> data) {
//         co_return (co_await queue.download(data)).front();
//     }
//
// Such a coroutine starts at once. Where it has to wait, it goes on as a continuation.
#pragma once

#include <cleat/future.hpp>

#include <coroutine>

namespace cleat {

namespace detail {

event start_coroutine();
/// Resumes it, and notes that what it starts meanwhile is part of `result`, unless that is empty.
void run_coroutine(const event& result, std::coroutine_handle<> coroutine);
void end_coroutine(const event& result, std::shared_ptr<void> value,
                   const std::exception_ptr& thrown) noexcept;
bool needs_suspension(const event& source);
/// `result` is the coroutine's own event, if it is one of cleat's. `dropped` is set if an executor refuses.
void resume_after(const event& source, std::coroutine_handle<> coroutine, const event& result,
                  std::exception_ptr& dropped);

struct promise_base {
    event result = start_coroutine();
    std::shared_ptr<void> value;
    std::exception_ptr thrown;

    /// Destroys the frame first, so that whoever sees the end also finds the parameters released.
    struct finisher : std::suspend_always {
        template <class Promise>
        void await_suspend(std::coroutine_handle<Promise> coroutine) const noexcept {
            promise_base ended = std::move(coroutine.promise());
            coroutine.destroy();
            end_coroutine(ended.result, std::move(ended.value), ended.thrown);
        }
    };

    struct starter : std::suspend_always {
        template <class Promise>
        void await_suspend(std::coroutine_handle<Promise> coroutine) const {
            run_coroutine(coroutine.promise().result, coroutine);
        }
    };

    starter initial_suspend() const noexcept { return {}; }
    finisher final_suspend() const noexcept { return {}; }
    void unhandled_exception() noexcept { thrown = std::current_exception(); }
};

struct event_promise : promise_base {
    event get_return_object() const { return result; }
    void return_void() const noexcept {}
};

template <class T>
struct future_promise : promise_base {
    future<T> get_return_object() const { return event_cast<future<T>>(result); }
    void return_value(T returned) { value = std::make_shared<T>(std::move(returned)); }
};

template <class Event>
struct awaiter {
    Event source;
    std::exception_ptr dropped;

    bool await_ready() const { return !needs_suspension(source); }

    template <class Promise>
    void await_suspend(std::coroutine_handle<Promise> coroutine) {
        if constexpr (std::is_base_of_v<promise_base, Promise>) {
            resume_after(source, coroutine, coroutine.promise().result, dropped);
        } else {
            resume_after(source, coroutine, {}, dropped);
        }
    }

    auto await_resume() const {
        if (dropped) std::rethrow_exception(dropped);
        if constexpr (std::is_same_v<Event, event>) {
            source.wait();
        } else {
            return source.get();
        }
    }
};

}  // namespace detail

inline detail::awaiter<event> operator co_await(event source) { return {std::move(source), nullptr}; }

template <class T>
detail::awaiter<future<T>> operator co_await(future<T> source) {
    return {std::move(source), nullptr};
}

}  // namespace cleat

template <class... Arguments>
struct std::coroutine_traits<cleat::event, Arguments...> {
    using promise_type = cleat::detail::event_promise;
};

template <class T, class... Arguments>
struct std::coroutine_traits<cleat::future<T>, Arguments...> {
    using promise_type = cleat::detail::future_promise<T>;
};
