// From one process's journal to a report.
#pragma once

#include <optional>
#include <vector>

#include "report/data/report.hpp"
#include "report/read/journal_reader.hpp"
#include "report/symbols/symbolizer.hpp"

namespace cleat::report {

struct RawWait {
    protocol::Id in = 0;
    protocol::Id awaited = 0;
};

/// The moment at which a process was stopped from outside, or was last seen running.
struct Stop {
    protocol::Time time = 0;
    std::vector<RawWait> waits;
    bool is_timeout = false;
};

/// What the journal itself cannot say about how its process ended.
struct Ending {
    bool running = false;
    std::optional<Stop> stop;
    bool is_snapshot = false;
    bool with_recording = true;
};

Stop stop_at(protocol::Time time, const JournalReader& journal);

/// Whether the finding has not changed in the `duration` before `time`.
bool has_stood(const protocol::Finding& finding, std::uint64_t duration, protocol::Time time);

Site read_site(JournalReader& journal, protocol::Role role, protocol::Id id, Symbolizer& symbolizer);

/// Nothing if the finding is withdrawn or damaged.
std::optional<Finding> read_finding(JournalReader& journal, protocol::Id id, Symbolizer& symbolizer);

/// The process, and the findings that hold for its ending.
Report collect(JournalReader& journal, const Ending& ending, Symbolizer& symbolizer);

}  // namespace cleat::report
