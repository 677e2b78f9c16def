// Copies between two contexts. OpenCL has no call for that, so each is a read in one context and a write in
// the other, which is held until the read has ended. A marker gives the copy its place in the caller's queue.
#pragma once

#include "runtime/states.hpp"

namespace cleat::detail {

/// Between two buffers, by the route that suits their devices.
event copy_between_contexts(const queue_view& queue, const access& from, const access& into, site where);

/// Through `bytes` of host memory, with any two transfers. Each has one access.
event copy_between_contexts(const queue_view& queue, command read, command write, std::size_t bytes);

/// Host memory that the device copies fast, as far as its heap's budget allows, or else plain memory.
/// Null if `only_pinned` and that cannot be had.
std::shared_ptr<void> memory_for_moves(engine& core, std::size_t bytes, site where, bool only_pinned = false);

}  // namespace cleat::detail
