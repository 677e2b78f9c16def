#pragma once

#include <cleat/context.hpp>

#include "failure.hpp"
#include "worker_pool.hpp"

namespace cleat::detail {

/// Where the user's code runs: a context's continuations, one at a time, and its error handler.
class dispatcher : public std::enable_shared_from_this<dispatcher> {
public:
    dispatcher(const context_options& options, std::chrono::microseconds linger);

    /// For events that belong to no context. It needs no stop().
    static std::shared_ptr<dispatcher> unowned();

    void post(worker_pool::task work);
    /// The thread that is running continuations now, or none.
    std::thread::id thread() const noexcept { return thread_; }

    /// An error that goes to the handler if nobody has observed it when it is let go, or at stop().
    failure_ptr fail(std::exception_ptr reason);
    /// The same for what the user's code has thrown. A cancellation that passes through it stays one.
    failure_ptr pass_on(const std::exception_ptr& reason);

    /// Calls the handler now. Not for use under a lock.
    void notify(const std::exception_ptr& reason);

    void stop();

    worker_pool& workers() const { return *workers_; }
    std::chrono::milliseconds stall_notice() const { return stall_notice_; }

private:
    void drain();

    const std::shared_ptr<worker_pool> workers_;
    const std::chrono::milliseconds stall_notice_;
    // Apart from the reference count, which threads that attach continuations keep changing.
    alignas(64) std::mutex mutex_;
    std::vector<worker_pool::task> due_;
    bool draining_ = false;
    std::atomic<std::thread::id> thread_;
    std::shared_ptr<std::function<void(const error&)>> handler_;
    std::vector<std::weak_ptr<failure>> failures_;
};

}  // namespace cleat::detail
