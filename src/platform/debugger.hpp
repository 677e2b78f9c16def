#pragma once

namespace cleat::platform {

/// Stops this thread in the debugger, if one is attached.
void stop_in_debugger();

}  // namespace cleat::platform
