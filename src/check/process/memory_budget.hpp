// The checker's own operator new. When memory runs short it stops the checking, so that the program can go
// on.
#pragma once

#include <atomic>

namespace cleat::intercept {

/// For good. Calls that are under way still end properly, on a reserve.
inline constinit std::atomic<bool> has_stopped = false;
/// Set with it, until a Session has told the journal and given the model's memory back.
inline constinit std::atomic<bool> must_shrink = false;

/// The program holds handles that only cleat understands.
inline constinit std::atomic<bool> must_not_stop = false;

}  // namespace cleat::intercept
