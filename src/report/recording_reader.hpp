// From one process's journal to its recording.
#pragma once

#include <optional>

#include "report/journal_reader.hpp"
#include "report/recording.hpp"
#include "report/symbolizer.hpp"

namespace cleat::report {

/// Nothing if the process recorded nothing. `stopped` is when it was stopped from outside, or 0.
std::optional<Recording> read_recording(JournalReader& journal, wire::Time stopped, Symbolizer& symbolizer);

}  // namespace cleat::report
