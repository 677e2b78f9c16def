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

/// Tells whether the block is taken into quarantine, and so must not be freed.
bool takes(void* block);

}  // namespace cleat::intercept::quarantine
