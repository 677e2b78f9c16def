// Lets `cleat mend` act as the process exits.
#pragma once

#include "check/process/session.hpp"

namespace cleat::intercept {

/// The first call installs the hooks. It must follow an enqueue, since exit handlers run in reverse order and
/// these must run before the driver's.
void watch_exit(Session& session);

}  // namespace cleat::intercept
