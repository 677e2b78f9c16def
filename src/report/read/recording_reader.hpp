// From one process's journal to its recording.
#pragma once

#include <optional>

#include "report/data/recording.hpp"
#include "report/read/journal_reader.hpp"
#include "report/symbols/symbolizer.hpp"

namespace cleat::report {

/// Nothing if the process recorded nothing. `stopped` is when it was stopped from outside, or 0.
std::optional<Recording> read_recording(JournalReader& journal, protocol::Time stopped,
                                        Symbolizer& symbolizer);

}  // namespace cleat::report
