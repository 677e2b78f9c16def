#pragma once

#include <cleat/context.hpp>

#include "worker_pool.hpp"

namespace cleat::detail {

class failure;

/// Where the user's code runs: a context's continuations, one at a time, and its error handler.
class dispatcher : public std::enable_shared_from_this<dispatcher> {
public:
    dispatcher(const context_options& options, std::chrono::microseconds linger);

    /// For events that belong to no context. It needs no stop().
    static std::shared_ptr<dispatcher> unowned();

    void post(worker_pool::task work);
    bool runs_on_this_thread() const noexcept;

    /// An error that goes to the handler if nobody has observed it when it is let go, or at stop().
    std::shared_ptr<failure> fail(std::exception_ptr reason);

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
    std::shared_ptr<std::function<void(const error&)>> handler_;
    std::vector<std::weak_ptr<failure>> failures_;
};

/// One error, shared by all the work that it ruins.
class failure {
public:
    /// Without a dispatcher it is never reported, as befits a cancellation.
    explicit failure(std::exception_ptr reason, std::shared_ptr<dispatcher> report_to = nullptr);
    ~failure();
    failure(const failure&) = delete;
    failure& operator=(const failure&) = delete;

    [[noreturn]] void rethrow();

    /// True at most once, and only if the error has not been thrown to anybody.
    bool claim_report() noexcept { return !observed_.exchange(true); }
    const std::exception_ptr& reason() const noexcept { return reason_; }

private:
    std::exception_ptr reason_;
    const std::shared_ptr<dispatcher> report_to_;
    std::atomic<bool> observed_ = false;
};

using failure_ptr = std::shared_ptr<failure>;

failure_ptr cancellation(const std::string& reason, site where);

}  // namespace cleat::detail
