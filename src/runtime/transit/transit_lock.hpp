#pragma once

#include <cleat/error.hpp>

#include <functional>
#include <memory>

namespace cleat::detail {

/// Makes work that spans contexts take its place in all of them at once, and guards all arrays.
///
/// There is one for the process, since one command can use several arrays and evict any other. It comes
/// before the engines' locks, and a thread may take it again. Its holder does not sleep for a full queue:
/// pace() makes up for that afterwards.
class transit_lock {
public:
    explicit transit_lock(site where = {});
    ~transit_lock();
    transit_lock(const transit_lock&) = delete;
    transit_lock& operator=(const transit_lock&) = delete;

    /// By the calling thread.
    static bool is_held() noexcept;

    /// Keeps an object until the lock is let go. Freeing much memory takes long.
    static void release_later(std::shared_ptr<const void> object);

    /// Runs a task under the lock: now, or before the calling thread lets go of it. This is for destructors,
    /// which can be set off in the middle of other work.
    static void when_safe(std::function<void()> task);
};

}  // namespace cleat::detail
