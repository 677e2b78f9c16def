#pragma once

namespace cleat::platform {

/// Or a tracer such as strace.
bool has_debugger();

/// Stops this thread in the debugger, if one is attached.
void stop_in_debugger();

}  // namespace cleat::platform
