#include "block_pool.hpp"

#include "runtime/devices/driver.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <ctime>

namespace cleat::detail {
namespace {

bool environment_allows_heaps() {
    const char* text = std::getenv("CLEAT_HEAP");
    const std::string setting = text ? text : "";
    if (!setting.empty() && setting != "on" && setting != "off") {
        refuse("CLEAT_HEAP must be 'on' or 'off', not '" + setting + "'", {});
    }
    return setting != "off";
}

/// Good to a few milliseconds, and several times as fast to read as the exact time.
clock::time_point rough_time() {
#ifdef CLOCK_MONOTONIC_COARSE
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return clock::time_point{std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec}};
#else
    return clock::now();
#endif
}

}  // namespace

block_pool::block_pool(const heap_options& options, std::size_t budget, std::size_t largest)
    : enabled_(environment_allows_heaps() && options.enabled),
      largest_(largest),
      max_idle_(std::clamp<std::chrono::milliseconds>(options.max_idle, {}, std::chrono::years{100})),
      accounts_{.budget = budget} {}

std::size_t block_pool::size_class(std::size_t bytes) const {
    if (!enabled_) return bytes;
    // Wastes less than a quarter, and less than 2 MiB.
    const std::size_t step = std::clamp<std::size_t>(std::bit_floor(bytes) / 4, 1, std::size_t{2} << 20);
    return std::min((bytes + step - 1) & ~(step - 1), std::max(bytes, largest_));
}

block_pool::loan block_pool::take_newest(const block_shape& shape, const test& suits) {
    const std::lock_guard lock{mutex_};
    shelf* const blocks = find_shelf(shape);
    if (!blocks) return nullptr;
    for (auto candidate = blocks->end(); candidate != blocks->begin();) {
        if (suits(**--candidate)) return reuse(*blocks, candidate);
    }
    return nullptr;
}

block_pool::loan block_pool::take_oldest(const block_shape& shape, const test& suits) {
    const std::lock_guard lock{mutex_};
    shelf* const blocks = find_shelf(shape);
    if (!blocks || blocks->empty() || !suits(*blocks->front())) return nullptr;
    return reuse(*blocks, blocks->begin());
}

std::unique_ptr<block> block_pool::evict_oldest(const test& may_go) {
    const std::lock_guard lock{mutex_};
    shelf* oldest = nullptr;
    for (auto& [shape, blocks] : idle_) {
        if (blocks.empty()) continue;
        if (!oldest || blocks.front()->idle_since < oldest->front()->idle_since) oldest = &blocks;
    }
    return oldest && may_go(*oldest->front()) ? remove(*oldest, oldest->begin()) : nullptr;
}

block_pool::shelf* block_pool::find_shelf(const block_shape& shape) {
    if (!last_shelf_ || last_shelf_->first != shape) {
        const auto found = idle_.find(shape);
        if (found == idle_.end()) return nullptr;
        last_shelf_ = &*found;
    }
    return &last_shelf_->second;
}

bool block_pool::fits(std::size_t more_bytes) const {
    return accounts_.bytes_in_use + accounts_.bytes_idle + more_bytes <= accounts_.budget;
}

void block_pool::note_excess() {
    has_excess_.store(accounts_.bytes_idle > 0 && !fits(0), std::memory_order_relaxed);
}

bool block_pool::try_reserve(std::size_t bytes) {
    const std::lock_guard lock{mutex_};
    if (!fits(bytes)) return false;
    accounts_.bytes_in_use += bytes;
    return true;
}

void block_pool::reserve(std::size_t bytes) {
    const std::lock_guard lock{mutex_};
    accounts_.bytes_in_use += bytes;
}

block_pool::loan block_pool::create(const block_shape& shape,
                                    const std::function<std::unique_ptr<block>()>& make) {
    loan made;
    try {
        made = make();
    } catch (...) {
        const std::lock_guard lock{mutex_};
        accounts_.bytes_in_use -= shape.bytes;
        note_excess();
        throw;
    }
    made->shape = shape;
    const std::lock_guard lock{mutex_};
    ++accounts_.created;
    accounts_.peak_bytes = std::max(accounts_.peak_bytes, accounts_.bytes_in_use + accounts_.bytes_idle);
    return made;
}

std::unique_ptr<block> block_pool::remove(shelf& from, const shelf::iterator& which) {
    std::unique_ptr<block> removed = std::move(*which);
    if (&*which == &from.back()) {
        from.pop_back();
    } else {
        from.erase(which);
    }
    accounts_.bytes_idle -= removed->shape.bytes;
    note_excess();
    return removed;
}

block_pool::loan block_pool::reuse(shelf& from, const shelf::iterator& which) {
    accounts_.bytes_in_use += (*which)->shape.bytes;
    ++accounts_.reused;
    return remove(from, which);
}

void block_pool::give_back(loan used) noexcept {
    if (used->reusable) used->forget_owner();
    const std::lock_guard lock{mutex_};
    accounts_.bytes_in_use -= used->shape.bytes;
    if (enabled_ && !closed_ && used->reusable) {
        accounts_.bytes_idle += used->shape.bytes;
        used->idle_since = rough_time();
        shelf* const known = find_shelf(used->shape);
        shelf& blocks = known ? *known : idle_[used->shape];
        blocks.push_back(std::move(used));
    }
    note_excess();
}

void block_pool::scavenge() {
    const auto now = rough_time();
    if (now < next_scavenge_.load(std::memory_order_relaxed)) return;
    next_scavenge_.store(now + max_idle_ / 8, std::memory_order_relaxed);
    free_idle_since(now - max_idle_);
}

void block_pool::trim() { free_idle_since(clock::time_point::max()); }

void block_pool::close() {
    std::unique_lock lock{mutex_};
    closed_ = true;
    lock.unlock();
    trim();
}

void block_pool::free_idle_since(clock::time_point limit) {
    // Declared first, so that they are freed outside the lock.
    std::vector<std::unique_ptr<block>> expired;
    const std::lock_guard lock{mutex_};
    for (auto& [shape, blocks] : idle_) {
        while (!blocks.empty() && blocks.front()->idle_since <= limit) {
            expired.push_back(remove(blocks, blocks.begin()));
        }
    }
    last_shelf_ = nullptr;
    std::erase_if(idle_, [](const auto& entry) { return entry.second.empty(); });
}

heap_statistics block_pool::statistics() {
    const std::lock_guard lock{mutex_};
    return accounts_;
}

}  // namespace cleat::detail
