#include "scope_state.hpp"

#include <cleat/scope.hpp>

#include "runtime/devices/driver.hpp"

#include <algorithm>

namespace cleat::detail {

void scope_state::add(const event_ptr& work) {
    std::vector<event_ptr> finished;
    std::unique_lock lock{mutex_};
    if (work_.size() == work_.capacity()) {
        std::vector<event_ptr> kept;
        for (event_ptr& one : work_)
            (one->ended() && !one->failed() ? finished : kept).push_back(std::move(one));
        work_.swap(kept);
        work_.reserve(2 * work_.size());
    }
    work_.push_back(work);
    const failure_ptr reason = left_early_;
    lock.unlock();
    if (reason) work->withdraw(reason);
}

void scope_state::withdraw(std::span<const event_ptr> open, site where) {
    const failure_ptr reason =
        cancellation("the work was still held when its scope was left by an error", where, true);
    std::unique_lock lock{mutex_};
    left_early_ = reason;
    const std::vector<event_ptr> added_since = work_;
    lock.unlock();
    for (const event_ptr& work : open) work->withdraw(reason);
    for (const event_ptr& work : added_since) work->withdraw(reason);
}

std::vector<event_ptr> scope_state::take_all() {
    const std::lock_guard lock{mutex_};
    return std::exchange(work_, {});
}

void scope_state::close(std::exception_ptr thrown, site where) {
    // Whoever was to open a gate or complete a promise may never get there.
    if (thrown) withdraw({}, where);
    std::vector<failure_ptr> failures;
    for (std::vector<event_ptr> open; !(open = take_all()).empty();) {
        for (const event_ptr& work : open) {
            try {
                work->wait(std::nullopt, where);
            } catch (const error&) {
                // A cycle, which cancelling its commands breaks.
                if (!thrown) thrown = std::current_exception();
                withdraw(open, where);
                work->wait(std::nullopt, where);
            }
            if (work->failed()) failures.push_back(work->failed());
        }
    }
    if (thrown) std::rethrow_exception(thrown);
    for (const failure_ptr& problem : failures) {
        if (!problem->is_observed() && !problem->is_deliberate()) problem->rethrow();
    }
}

}  // namespace cleat::detail

void cleat::scope(const std::function<void()>& body, detail::site where) {
    using namespace detail;
    if (!body) refuse("the scope's function is empty", where);
    if (in_continuation()) {
        throw error(errc::deadlock,
                    "a scope cannot wait inside a continuation, since others run only after it. Use co_await",
                    where);
    }
    const auto state = std::make_shared<scope_state>();
    std::exception_ptr thrown;
    try {
        const scope_state::entry inside{state};
        body();
    } catch (...) {
        thrown = std::current_exception();
    }
    state->close(thrown, where);
}
