// From one process's journal to its profile.
#pragma once

#include "report/data/profile.hpp"
#include "report/read/journal_reader.hpp"
#include "report/symbols/symbolizer.hpp"

namespace cleat::report {

/// Nothing if the process summed up nothing.
std::optional<Profile> read_profile(JournalReader& journal, Symbolizer& symbolizer);

}  // namespace cleat::report
