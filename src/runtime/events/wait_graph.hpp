// Questions about what unfinished work waits for, answered by following event_state::needs().
// None of this may be used under an engine's lock.
#pragma once

#include "event_state.hpp"

#include <unordered_map>

namespace cleat::detail {

enum class deadlock { none, on_caller, cycle };

struct obstacles {
    /// Whether the work could never end if the calling thread waited for it.
    deadlock stuck = deadlock::none;
    std::optional<prerequisites::obstacle> hindrance;
};

obstacles find_obstacles(const event_ptr& work);

/// Tells whether work waits for the code that the calling thread is running, or for a continuation or a
/// coroutine that has started that code. It remembers what it has seen.
class caller_search {
public:
    caller_search();

    bool leads_to_caller(const event_ptr& work);

private:
    std::unordered_map<event_ptr, bool> known_;
};

/// While it lives, whatever needs the calling thread also needs the work that this thread waits for.
class blocked_thread {
public:
    explicit blocked_thread(event_ptr awaited);
    ~blocked_thread();
    blocked_thread(const blocked_thread&) = delete;
    blocked_thread& operator=(const blocked_thread&) = delete;
};

}  // namespace cleat::detail
