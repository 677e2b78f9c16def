#pragma once

#include "runtime/states.hpp"

namespace cleat::detail {

/// Gives a map, and its unmap when it goes.
struct mapping_state {
    /// Does not wait. With no regions, the map only takes a place in the queue.
    mapping_state(const queue_view& queue, std::vector<open_mapping::region> regions, site where);
    /// For an empty buffer, which needs no command.
    mapping_state(std::shared_ptr<queue_lease> queue, site where);
    ~mapping_state();
    mapping_state(const mapping_state&) = delete;
    mapping_state& operator=(const mapping_state&) = delete;

    /// In any context.
    static bool any_exists() { return existing_.load(std::memory_order_relaxed) > 0; }

    const std::shared_ptr<queue_lease> lease;
    const std::shared_ptr<open_mapping> open;
    const event mapped;
    /// What the unmap waits for, if the memory is still in use when this goes.
    std::vector<event> last_use;

private:
    void unmap();

    static inline std::atomic<std::size_t> existing_ = 0;
};

}  // namespace cleat::detail
