#pragma once

#include "check/process/session.hpp"

namespace cleat::intercept {

/// Has the tracker told when the device has ended all that the queue now holds.
[[gnu::cold]] void probe(Session& session, const model::Queue& queue);

}  // namespace cleat::intercept
