// What one process did, as tables of numbers. Rows refer to each other by their place in a table.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/data/site.hpp"

namespace cleat::report {

/// Nanoseconds since the recording's start.
using Time = std::int64_t;
using Row = std::int64_t;

/// For a row that does not exist, and a time that never came or is unknown.
inline constexpr std::int64_t none = -1;

/// The page's numbers are exact up to here.
inline constexpr std::int64_t largest_number = (std::int64_t{1} << 53) - 1;

struct Recording {
    struct Moment {
        Time time = 0;
        Row site = none;
        std::int64_t thread = 0;
    };

    /// It starts with one reference, and holds its parent, which is an earlier row.
    struct Object : Moment {
        std::int64_t serial = 0;
        Row parent = none;
        std::int64_t bytes = 0;
        Row kind = none;  ///< A text, such as "buffer".
        Row name = none;  ///< A text: a kernel's name, or that of a queue's device.
    };

    struct Change : Moment {
        enum What : std::int64_t { retained, released, callback_set, callback_returned, opened, cancelled };
        Row object = none;
        std::int64_t what = retained;
        std::int64_t references = 0;  ///< The program's own, afterwards.
    };

    struct Queue {
        std::int64_t number = 0;
        Row object = none;
        std::int64_t in_order = 1;
    };

    /// Its moment is the start of the enqueue call. It holds its queue.
    struct Command : Moment {
        Row queue = none;
        std::int64_t place = 0;  ///< In its queue, from 1.
        Row kernel = none;       ///< A text.
        Time returned = 0;
        Time flushed = none;
        Row flushed_at = none;
        Time started = none;
        Time finished = none;
        Time synchronized = none;  ///< When the host first knew that it was over, by a wait or a callback.
        Row synchronized_at = none;

        /// When it let go of what it holds, as far as is known.
        Time over() const { return finished != none ? finished : synchronized; }
    };

    struct Hold {
        enum As : std::int64_t { used, wait_list, own_event };
        Row command = none;
        Row object = none;
        std::int64_t as = used;
        Row awaited = none;  ///< The command of an event in the wait list.
    };

    struct Span : Moment {
        enum What : std::int64_t { wait, callback, build };
        Time end = none;
        std::int64_t what = wait;
    };

    std::int64_t start = 0;    ///< Microseconds since 1970.
    std::uint64_t origin = 0;  ///< The journal's clock at time 0. Not saved.
    Time length = 0;
    Time cut = none;  ///< When it reached its limit.
    std::uint64_t dropped_commands = 0;

    std::vector<std::string> texts;
    std::vector<Site> sites;
    std::vector<Object> objects;
    std::vector<Change> changes;
    std::vector<Queue> queues;
    std::vector<Command> commands;
    std::vector<Hold> holds;
    std::vector<Span> spans;

    std::string text(Row row) const { return row == none ? "" : texts[row]; }
    std::string call(Row site) const { return site == none ? "an unknown call" : sites[site].call; }

    /// As "kernel 'heat' #5".
    std::string object_name(Row object) const;
    /// The kernel's name, or else the call's.
    std::string command_name(Row command) const;

    /// The rows for the serial numbers that findings give, or `none`.
    Row find_object(std::uint64_t serial) const;
    Row find_command(std::uint64_t serial) const;
};

/// As "1.250 ms".
std::string format_time(Time time);

}  // namespace cleat::report
