#pragma once

#include "array_state.hpp"

namespace cleat::detail {

/// One use of an array by a command, and the buffer that stands for it.
struct array_binding {
    // No defaults: a launch has room for several, and clearing it would cost time.
    const array_slice* slice;
    mode use;
    /// Its place among the command's arguments, for errors.
    std::size_t index;
    replica* place;
    const memory_handle* buffer;
};

/// Finds each use a buffer on the queue's device, gives the moves that fill it, and calls `give`, which gives
/// the command with those buffers. No slice may be empty.
///
/// `give` runs under the transit_lock, so it must not wait. If it throws, no array's contents have changed.
/// The caller should pace() afterwards.
void give_with_arrays(const queue_view& queue, std::span<array_binding> uses, site where,
                      const std::function<void()>& give);

}  // namespace cleat::detail
