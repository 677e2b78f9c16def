#pragma once

#include "runtime/order/engine.hpp"

namespace cleat::detail {

/// Has the process wait at its exit for a context that is still open then, before static objects go.
/// A driver may need its own for pending commands, and a continuation may hold the context's last handle.
void finish_at_exit(const std::shared_ptr<engine>& core);

}  // namespace cleat::detail
