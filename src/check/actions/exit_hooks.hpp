// Lets `cleat mend` act as the process exits.
#pragma once

#include "check/process/session.hpp"

namespace cleat::intercept {

/// For each enqueue.
void watch_exit(Session& session);

}  // namespace cleat::intercept
