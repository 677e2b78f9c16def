// Keeps a released handle's address from being used again, so that a stale handle stays recognizable.
//
// The object is really released; only the free() of the heap block that its handle points into is put
// off. Holding a reference instead would block rebuilds and delay destructor callbacks. All of this is
// lock-free, since every free() in the process comes by.
#pragma once

#include "check/model/host.hpp"

namespace cleat::intercept::quarantine {

void watch(model::Handle handle, bool is_event);

model::Host::Fate fate(model::Handle handle);

/// Whether the address lies in a block that is held, other than an event's. Slow.
bool holds(std::uint64_t address);

/// Tells whether the block is taken into quarantine, and so must not be freed.
bool takes(void* block);

}  // namespace cleat::intercept::quarantine
