// From one process's censuses to its findings of growth.
#pragma once

#include "report/read/collect.hpp"

namespace cleat::report {

/// Also takes back the checker's guesses at leaks where the census shows a cache or a pool that is full.
void add_growth(JournalReader& journal, const Ending& ending, Symbolizer& symbolizer,
                std::vector<Finding>& findings);

}  // namespace cleat::report
