#include "dispatcher.hpp"

#include <cstdio>

namespace cleat::detail {
namespace {

error as_error(const std::exception_ptr& reason) {
    try {
        std::rethrow_exception(reason);
    } catch (const error& thrown) {
        return thrown;
    } catch (const std::exception& thrown) {
        return {errc::exception, std::string("an exception was never observed: ") + thrown.what()};
    } catch (...) {
        return {errc::exception, "an exception of unknown type was never observed"};
    }
}

}  // namespace

dispatcher::dispatcher(const context_options& options, std::chrono::microseconds linger)
    : workers_(std::make_shared<worker_pool>(linger)), stall_notice_(options.stall_notice) {
    if (options.on_error) handler_ = std::make_shared<std::function<void(const error&)>>(options.on_error);
}

std::shared_ptr<dispatcher> dispatcher::unowned() {
    auto result = std::make_shared<dispatcher>(context_options{}, std::chrono::microseconds{0});
    result->stop();
    return result;
}

void dispatcher::post(worker_pool::task work) {
    {
        const std::lock_guard lock{mutex_};
        due_.push_back(std::move(work));
        if (std::exchange(draining_, true)) return;
    }
    workers_->post([self = shared_from_this()] { self->drain(); });
}

void dispatcher::drain() {
    std::vector<worker_pool::task> batch;
    while (true) {
        {
            const std::lock_guard lock{mutex_};
            batch.swap(due_);
            draining_ = !batch.empty();
            thread_.store(draining_ ? std::this_thread::get_id() : std::thread::id{},
                          std::memory_order_relaxed);
            if (!draining_) break;
        }
        for (worker_pool::task& work : batch) std::exchange(work, nullptr)();
        batch.clear();
    }
}

failure_ptr dispatcher::pass_on(const std::exception_ptr& reason) {
    return is_cancellation(reason) ? std::make_shared<failure>(reason) : fail(reason);
}

failure_ptr dispatcher::fail(std::exception_ptr reason) {
    auto result = std::make_shared<failure>(std::move(reason), shared_from_this());
    const std::lock_guard lock{mutex_};
    if (failures_.size() == failures_.capacity()) {
        std::erase_if(failures_, [](const auto& earlier) { return earlier.expired(); });
    }
    failures_.push_back(result);
    return result;
}

void dispatcher::notify(const std::exception_ptr& reason) {
    std::unique_lock lock{mutex_};
    const auto handler = handler_;
    lock.unlock();

    const error problem = as_error(reason);
    if (!handler) {
        std::fprintf(stderr, "cleat: %s\n", problem.what());
        return;
    }
    try {
        (*handler)(problem);
    } catch (...) {
        std::fprintf(stderr, "cleat: the error handler threw when given: %s\n", problem.what());
    }
}

void dispatcher::stop() {
    // The continuations that are due come first: they may still observe errors.
    workers_->stop();

    std::unique_lock lock{mutex_};
    const auto remaining = std::exchange(failures_, {});
    lock.unlock();
    for (const auto& entry : remaining) {
        if (const failure_ptr kept = entry.lock(); kept && kept->claim_report()) notify(kept->reason());
    }

    // What the handler refers to may end with the context.
    lock.lock();
    const auto handler = std::move(handler_);
    lock.unlock();
}

}  // namespace cleat::detail
