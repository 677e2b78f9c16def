// The journal's records of what happened, written only on request: for timelines and reference histories.
#pragma once

#include "protocol/journal.hpp"

namespace cleat::protocol {

/// Recording ends here, or when the journal is half full. Findings go on.
inline constexpr std::uint64_t most_recorded_commands = 250'000;

/// A command's serial number holds its queue's number and its own place in that queue, both from 1.
constexpr std::uint32_t queue_of_command(std::uint64_t serial) {
    return static_cast<std::uint32_t>(serial >> 36);
}
constexpr std::uint64_t place_of_command(std::uint64_t serial) {
    return serial & ((std::uint64_t{1} << 36) - 1);
}

/// Where and when. Threads are numbered from 1, in the order of their first call or callback.
struct Moment {
    Time time;
    Id site;
    std::uint32_t thread;
};

/// An object was created, with one reference. It holds its parent until it is deleted.
struct Object {
    static constexpr Kind tag = Kind::object;
    Record record;
    Moment moment;
    std::uint64_t serial;
    std::uint64_t parent;  ///< 0 if it has none, and possibly one with no record, such as a root device.
    std::uint64_t bytes;
    Id noun;                 ///< Text, such as "buffer".
    Id name;                 ///< Text: a kernel's name, or the name of a queue's device.
    std::uint32_t queue;     ///< A queue's number.
    std::uint32_t in_order;  ///< For a queue.
};

struct Change {
    static constexpr Kind tag = Kind::change;
    enum class What : std::uint32_t {
        retained,
        released,
        callback_set,       ///< The event is held until that callback has returned.
        callback_returned,  ///< Its site is that of the `callback_set`.
        user_event_opened,
        user_event_cancelled,
    };
    Record record;
    Moment moment;
    std::uint64_t object;
    What what;
    std::int32_t references;  ///< The application's own, afterwards.
};

/// A command holds these objects until it is over.
struct Hold {
    enum class As : std::uint32_t { used, wait_list, own_event };
    std::uint64_t object;
    /// For `wait_list`: the serial number of the event's command; 0 for a user event.
    std::uint64_t command;
    As as;
    std::uint32_t padding;
};

/// Trailed by `holds` Holds. It also holds its queue. Its moment is the start of the enqueue call.
struct Command {
    static constexpr Kind tag = Kind::command;
    Record record;
    Moment moment;
    std::uint64_t serial;
    Id kernel;  ///< Text.
    std::uint32_t holds;
    Time returned;  ///< From the enqueue call.
    /// When the host first had an edge from the command (a wait or a callback), and where; else 0.
    std::atomic<Time> synchronized;
    std::atomic<Id> synchronized_at;
    std::uint32_t padding;
    /// On the device's own clock, whose `queued` lies between `moment` and `returned`. 0 if unknown.
    std::atomic<Time> queued, started, finished;
};

/// Flushes a queue's commands up to this one. A blocking enqueue flushes itself when it starts, too.
struct Flush {
    static constexpr Kind tag = Kind::flush;
    Record record;
    Moment moment;
    std::uint64_t last_command;
};

/// A stretch of a host thread's time.
struct Span {
    static constexpr Kind tag = Kind::span;
    enum class What : std::uint32_t { wait, callback, build };
    Record record;
    Moment moment;          ///< For a callback, the site is where it was set.
    std::atomic<Time> end;  ///< 0 if it never ended.
    What what;
    std::uint32_t padding;
};

}  // namespace cleat::protocol
