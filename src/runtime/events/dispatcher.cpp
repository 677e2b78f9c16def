#include "dispatcher.hpp"

#include <cstdio>

namespace cleat::detail {
namespace {

thread_local const dispatcher* running_dispatcher = nullptr;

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
    running_dispatcher = this;
    std::vector<worker_pool::task> batch;
    while (true) {
        {
            const std::lock_guard lock{mutex_};
            batch.swap(due_);
            draining_ = !batch.empty();
            if (!draining_) break;
        }
        for (worker_pool::task& work : batch) std::exchange(work, nullptr)();
        batch.clear();
    }
    running_dispatcher = nullptr;
}

bool dispatcher::runs_on_this_thread() const noexcept { return running_dispatcher == this; }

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

failure::failure(std::exception_ptr reason, std::shared_ptr<dispatcher> report_to)
    : reason_(std::move(reason)), report_to_(std::move(report_to)) {}

failure::~failure() {
    // Posted, because this may be under the engine's lock.
    if (report_to_ && claim_report()) {
        report_to_->post([to = report_to_.get(), reason = reason_] { to->notify(reason); });
    }
}

void failure::rethrow() {
    observed_ = true;
    std::rethrow_exception(reason_);
}

failure_ptr cancellation(const std::string& reason, site where) {
    return std::make_shared<failure>(std::make_exception_ptr(error(errc::cancelled, reason, where)));
}

}  // namespace cleat::detail
