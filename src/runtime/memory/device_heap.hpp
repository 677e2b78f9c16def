#pragma once

#include "block_pool.hpp"
#include "runtime/arrays/residency.hpp"
#include "runtime/order/engine_lock.hpp"
#include "runtime/transit/transit.hpp"

namespace cleat::detail {

/// Whether a driver call that failed so might succeed with more memory free.
bool may_lack_memory(const error& problem);

/// Chooses the block for each new buffer or image, and makes room when memory runs out.
///
/// A block keeps its dependency_tracker from one owner to the next, so the new owner's commands wait for the
/// old one's as for any others. The choice of a block only decides how often that happens. Held commands keep
/// their buffers, so an idle block has no held users.
class device_heap {
public:
    device_heap(engine& owner, const heap_options& options);

    block_pool& pool() const { return *pool_; }
    /// The blocks that arrays have, and the moves to and from this device.
    residency& arrays() { return arrays_; }
    transit& moves() { return moves_; }

    /// An object that is whole apart from its size, for first use on `queue`. `make` creates the driver's
    /// object for a new one. Blocks if the budget is used up by blocks that commands still use.
    std::shared_ptr<memory_state> allocate(const queue_state& queue, const block_shape& shape, site where,
                                           const std::function<owned<cl_mem>()>& make);
    /// Frees what is idle, here and in the host's heap.
    void trim_both_heaps();
    /// Waits for all submitted commands, and frees what is idle.
    void reclaim(engine_lock& lock);

    /// Makes an attempt that changes nothing if it throws, and a second one if memory was short.
    template <class Attempt>
    auto with_enough_memory(const Attempt& attempt) {
        return retry_if_short(attempt, [this] { reclaim(); });
    }

    template <class Attempt, class Remedy>
    auto retry_if_short(const Attempt& attempt, const Remedy& remedy) {
        try {
            return attempt();
        } catch (const error& problem) {
            if (!may_lack_memory(problem) && problem.kind() != errc::out_of_memory) throw;
        }
        remedy();
        try {
            return attempt();
        } catch (const error& problem) {
            explain_lack_of_memory(problem);
            throw;
        }
    }

private:
    block_pool::loan create_block(const block_shape& shape, const std::function<owned<cl_mem>()>& make);
    block_pool::loan reuse_at_once(const queue_state& queue, const block_shape& shape);
    block_pool::loan reuse_or_reserve(const queue_state& queue, const block_shape& shape);
    void shed_excess(engine_lock& lock);
    void reclaim();
    /// Throws a better error, if that one says that memory has run out.
    void explain_lack_of_memory(const error& problem) const;

    engine& engine_;
    const std::shared_ptr<block_pool> pool_;
    residency arrays_{engine_};
    transit moves_{engine_};
};

}  // namespace cleat::detail
