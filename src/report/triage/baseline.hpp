// Tells old findings from new ones, across edits that move lines.
#pragma once

#include <string>

#include "report/data/report.hpp"

namespace cleat::report {

/// A digest of the finding and its headline, without line numbers, directories, addresses or counts.
std::string fingerprint(const Finding& finding);

/// Each finding of the baseline excuses at most one of the report.
void mark_known(Report& report, const Report& baseline);

}  // namespace cleat::report
