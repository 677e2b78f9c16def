// Brings together the findings of one faulty line, which differ in their callers.
#pragma once

#include "report/data/report.hpp"

namespace cleat::report {

/// Equal for one call from one headline frame, whoever called that.
std::string line_of(const Site& site);

using FaultyLine = std::vector<const Finding*>;

/// The findings that are not in the baseline, in the order of each line's first.
std::vector<FaultyLine> faulty_lines(const Report& report);

/// The line's first finding, with the counts and processes of all.
Finding sum_of(const FaultyLine& line);

}  // namespace cleat::report
