#pragma once

#include "queue_state.hpp"

namespace cleat::detail {

/// Holds an engine's lock. What must not happen under it is collected here and done on unlocking.
class engine_lock {
public:
    inline explicit engine_lock(engine& owner);
    ~engine_lock() {
        if (lock_) unlock();
    }
    engine_lock(const engine_lock&) = delete;
    engine_lock& operator=(const engine_lock&) = delete;

    inline void lock();
    void unlock() noexcept {
        lock_.unlock();
        if (!to_watch_.empty() || !to_release_.empty() || !to_settle_.empty()) catch_up();
    }
    void wait(std::condition_variable& change, const std::function<bool()>& until) {
        change.wait(lock_, until);
    }

    void watch_later(queue_state& queue) { to_watch_.push_back(queue.shared_from_this()); }
    /// For what may own the user's objects.
    void release_later(std::shared_ptr<void> object) { to_release_.push_back(std::move(object)); }
    void settle_later(event_ptr work, failure_ptr problem = nullptr) {
        to_settle_.emplace_back(std::move(work), std::move(problem));
    }

    std::size_t events_to_settle() const { return to_settle_.size(); }
    /// Changes the outcome of the events to settle, from one of them on.
    void fail_events_from(std::size_t first, const failure_ptr& problem) {
        for (std::size_t index = first; index < to_settle_.size(); ++index)
            to_settle_[index].second = problem;
    }
    /// For memory that the driver may still come to use.
    void never_release() { new auto(std::exchange(to_release_, {})); }

private:
    void catch_up() noexcept;

    engine& owner_;
    std::unique_lock<std::mutex> lock_;
    std::vector<std::pair<event_ptr, failure_ptr>> to_settle_;
    std::vector<std::shared_ptr<void>> to_release_;
    std::vector<std::shared_ptr<queue_state>> to_watch_;
};

}  // namespace cleat::detail
