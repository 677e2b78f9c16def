#include "worker_pool.hpp"

#include <utility>

namespace cleat::detail {
namespace {

struct pool_thread {
    worker_pool* pool = nullptr;
    bool ending = false;
    bool in_background = false;
    worker_pool::task follow_up;
};

thread_local pool_thread* this_worker = nullptr;

}  // namespace

bool spin_until(const std::function<bool()>& condition, clock::duration patience) {
    for (auto start = clock::now(), now = start; now - start < patience; now = clock::now()) {
        if (condition()) return true;
        if (now - start > longest_tight_spin) std::this_thread::yield();
#ifdef __x86_64__
        // Leaves the core to its other hardware thread.
        for (int pause = 0; pause < 4; ++pause) __builtin_ia32_pause();
#elif defined(__aarch64__)
        // Most cores treat `yield` as nothing.
        asm volatile("isb");
#endif
    }
    return false;
}

std::unique_lock<std::mutex> lock_eagerly(std::mutex& mutex, std::chrono::microseconds patience) {
    std::unique_lock lock{mutex, std::try_to_lock};
    if (!lock && !spin_until([&] { return lock.try_lock(); }, patience)) lock.lock();
    return lock;
}

void yield_for(clock::duration time) {
    const auto deadline = clock::now() + time;
    std::this_thread::yield();
    while (clock::now() < deadline) std::this_thread::yield();
}

void worker_pool::post(task work) {
    if (this_worker && this_worker->pool == this && std::exchange(this_worker->ending, false)) {
        this_worker->follow_up = std::move(work);
        return;
    }

    std::unique_lock lock = lock_eagerly(mutex_, linger_);
    tasks_.push_back(std::move(work));
    has_tasks_ = true;
    ++busy_;
    if (tasks_.size() > idle_) {
        ++idle_;
        std::thread thread{[pool = shared_from_this()] { pool->serve(); }};
        if (stopped_) {
            thread.detach();
        } else {
            threads_.push_back(std::move(thread));
        }
    } else if (tasks_.size() > (lingering_ ? 1 : 0)) {
        lock.unlock();
        wake_.notify_one();
    }
}

void worker_pool::serve() {
    pool_thread self{this};
    this_worker = &self;
    std::unique_lock lock{mutex_};
    while (true) {
        await_task(lock);
        --idle_;
        if (tasks_.empty()) break;
        self.follow_up = std::move(tasks_.front());
        tasks_.pop_front();
        has_tasks_ = !tasks_.empty();

        lock.unlock();
        while (const task work = std::exchange(self.follow_up, nullptr)) {
            work();
            self.ending = false;
        }
        lock = lock_eagerly(mutex_, linger_);
        if (!std::exchange(self.in_background, false)) --busy_;
        ++idle_;
    }
    this_worker = nullptr;
}

void worker_pool::await_task(std::unique_lock<std::mutex>& lock) {
    if (tasks_.empty() && !stopping_ && !lingering_ && linger_.count() > 0) {
        lingering_ = true;
        lock.unlock();
        spin_until([this] { return has_tasks_.load(); }, linger_);
        lock = lock_eagerly(mutex_, linger_);
        lingering_ = false;
    }
    wake_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
}

void worker_pool::stop() {
    // A task cannot wait for itself, nor for others that may be waiting for it.
    const bool from_task = this_worker && this_worker->pool == this;

    std::unique_lock lock{mutex_};
    stopping_ = true;
    wake_.notify_all();
    while (!threads_.empty()) {
        std::thread thread = std::move(threads_.back());
        threads_.pop_back();
        if (from_task) {
            thread.detach();
        } else {
            lock.unlock();
            thread.join();
            lock.lock();
        }
    }
    stopped_ = true;
}

bool worker_pool::is_busy() {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    return !lock || busy_ > 0;
}

void worker_pool::task_is_background() {
    if (!this_worker || std::exchange(this_worker->in_background, true)) return;
    const std::lock_guard lock{this_worker->pool->mutex_};
    --this_worker->pool->busy_;
}

void worker_pool::task_is_ending() noexcept {
    if (this_worker) this_worker->ending = true;
}

void worker_pool::task_may_block() {
    if (!this_worker) return;
    this_worker->ending = false;
    if (task work = std::exchange(this_worker->follow_up, nullptr)) this_worker->pool->post(std::move(work));
}

}  // namespace cleat::detail
