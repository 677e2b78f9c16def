#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace cleat::detail {

using clock = std::chrono::steady_clock;

/// A thread that has spun for longer offers its core to others. On waking it may have displaced a worker of a
/// CPU device, and that one's whole kernel would wait for it.
inline constexpr std::chrono::microseconds longest_tight_spin{20};

/// Locks a mutex, first trying for up to `patience` without sleeping.
std::unique_lock<std::mutex> lock_eagerly(std::mutex& mutex, std::chrono::microseconds patience);

/// Spins until something holds, or for `patience`. Returns whether it held.
bool spin_until(const std::function<bool()>& condition, clock::duration patience);

/// Passes a time that is too short to sleep for.
void yield_for(clock::duration time);

/// Gives every task a thread at once, since tasks block. There is at most one task for each queue, one for
/// continuations, one for outside events and a few for each copy, and that bounds the number of threads.
class worker_pool : public std::enable_shared_from_this<worker_pool> {
public:
    using task = std::function<void()>;

    /// A thread that runs out of tasks looks for another for `linger` before it sleeps.
    explicit worker_pool(std::chrono::microseconds linger) : linger_(linger) {}

    void post(task work);

    /// Waits for the tasks and ends the threads. A later task gets a thread that ends with it.
    void stop();

    /// Whether a task is due or running, apart from those in the background.
    bool is_busy();
    /// Says that the calling task may last for ever, so that nobody should wait for it.
    static void task_is_background();

    /// Says that the calling task is about to end, so that the next one it posts can follow on the same
    /// thread. That saves a wake-up between a completion and its continuation.
    static void task_is_ending() noexcept;

    /// Takes that back, before the task does something slow after all.
    static void task_may_block();

private:
    void serve();
    void await_task(std::unique_lock<std::mutex>& lock);

    const std::chrono::microseconds linger_;
    std::mutex mutex_;
    std::condition_variable wake_;
    std::deque<task> tasks_;
    std::atomic<bool> has_tasks_ = false;
    std::vector<std::thread> threads_;
    std::size_t idle_ = 0;
    std::size_t busy_ = 0;
    bool lingering_ = false;
    bool stopping_ = false;
    bool stopped_ = false;
};

}  // namespace cleat::detail
