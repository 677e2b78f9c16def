#pragma once

#include <cleat/heap.hpp>
#include <cleat/native.hpp>

#include "runtime/events/worker_pool.hpp"

#include <array>
#include <map>

namespace cleat::detail {

/// Blocks of equal shape can stand in for each other.
struct block_shape {
    std::size_t bytes = 0;
    // Only for an image:
    cl_channel_order channel_order = 0;
    cl_channel_type channel_type = 0;
    std::array<std::size_t, 3> pixels{};

    friend auto operator<=>(const block_shape&, const block_shape&) = default;
};

/// One allocation of a heap. Its destructor frees it.
struct block {
    virtual ~block() = default;
    /// Called when a reusable block comes back, while nothing else can reach it.
    virtual void forget_owner() {}

    block_shape shape;
    clock::time_point idle_since;
    std::atomic<bool> reusable = true;
};

/// The accounts and the idle blocks of a heap. Its lock comes last, so a block may come back anywhere.
class block_pool {
public:
    /// Counts as in use until it is passed to give_back().
    using loan = std::unique_ptr<block>;
    /// Called under the pool's lock.
    using test = std::function<bool(const block&)>;

    /// `largest` is the size of the largest block that can be made.
    block_pool(const heap_options& options, std::size_t budget, std::size_t largest);

    bool enabled() const { return enabled_; }
    /// Rounds a size up, so that similar sizes share blocks.
    std::size_t size_class(std::size_t bytes) const;

    /// The most recently used block of a shape that passes, or null.
    loan take_newest(const block_shape& shape, const test& suits);
    /// The least recently used block of a shape if it passes, or null.
    loan take_oldest(const block_shape& shape, const test& suits);
    /// Removes the least recently used block of all if it passes, for the caller to free.
    std::unique_ptr<block> evict_oldest(const test& may_go);

    /// Books bytes for a new block, unless that would exceed the budget.
    bool try_reserve(std::size_t bytes);
    void reserve(std::size_t bytes);
    /// Makes the block for a reservation, which is withdrawn if that throws.
    loan create(const block_shape& shape, const std::function<std::unique_ptr<block>()>& make);

    void give_back(loan used) noexcept;

    /// Whether idle blocks are part of what exceeds the budget, as after more than that was in use.
    bool has_excess() const { return has_excess_.load(std::memory_order_relaxed); }

    /// Frees the blocks that have been idle for too long.
    void scavenge();
    void trim();
    /// Trims, and from now on frees blocks as they come back.
    void close();

    heap_statistics statistics();

private:
    using shelf = std::deque<std::unique_ptr<block>>;
    using shelves = std::map<block_shape, shelf>;

    bool fits(std::size_t more_bytes) const;
    void note_excess();
    shelf* find_shelf(const block_shape& shape);
    std::unique_ptr<block> remove(shelf& from, const shelf::iterator& which);
    loan reuse(shelf& from, const shelf::iterator& which);
    void free_idle_since(clock::time_point limit);

    const bool enabled_;
    const std::size_t largest_;
    const clock::duration max_idle_;
    std::atomic<clock::time_point> next_scavenge_{};
    std::atomic<bool> has_excess_ = false;

    std::mutex mutex_;
    /// Each is oldest first. Empty ones stay until the next scavenging.
    shelves idle_;
    /// A loop asks for the same one again.
    shelves::value_type* last_shelf_ = nullptr;
    heap_statistics accounts_;
    bool closed_ = false;
};

}  // namespace cleat::detail
