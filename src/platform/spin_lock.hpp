#pragma once

#include <atomic>

// ThreadSanitizer sees the checker's copies and allocations, so it has to be told of the lock too.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(
    void*);  // NOLINT(bugprone-reserved-identifier)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_release(
    void*);  // NOLINT(bugprone-reserved-identifier)

namespace cleat::platform {

/// A lock that is taken several times in each call and held for nanoseconds. It costs one atomic
/// operation, where a mutex costs two and puts waiters to sleep at once.
class SpinLock {
public:
    [[gnu::always_inline]] void lock() {
        if (taken_.exchange(true, std::memory_order_acquire)) wait_and_take();
        if (__tsan_acquire) __tsan_acquire(this);
    }

    [[gnu::always_inline]] void unlock() {
        if (__tsan_release) __tsan_release(this);
        taken_.store(false, std::memory_order_release);
    }

    /// Like std::scoped_lock, which the compiler would not inline into a launch.
    class Hold {
    public:
        [[gnu::always_inline]] explicit Hold(SpinLock& lock) : lock_{lock} { lock.lock(); }
        Hold(const Hold&) = delete;
        Hold& operator=(const Hold&) = delete;
        [[gnu::always_inline]] ~Hold() { lock_.unlock(); }

    private:
        SpinLock& lock_;
    };

private:
    void wait_and_take();

    alignas(64) std::atomic<bool> taken_ = false;
};

}  // namespace cleat::platform
