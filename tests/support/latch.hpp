#pragma once

#include <condition_variable>
#include <mutex>

namespace cleat::test {

/// Like std::latch, which can miss its wake-up with MinGW-w64's GCC 12.
class latch {
public:
    explicit latch(int count) : count_(count) {}

    void count_down() {
        const std::lock_guard lock{mutex_};
        --count_;
        changed_.notify_all();
    }

    bool try_wait() const {
        const std::lock_guard lock{mutex_};
        return count_ == 0;
    }

    void wait() const {
        std::unique_lock lock{mutex_};
        changed_.wait(lock, [this] { return count_ == 0; });
    }

    void arrive_and_wait() {
        count_down();
        wait();
    }

private:
    mutable std::mutex mutex_;
    mutable std::condition_variable changed_;
    int count_;
};

}  // namespace cleat::test
