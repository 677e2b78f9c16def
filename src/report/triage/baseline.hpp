// Tells old findings from new ones, across edits that move lines.
#pragma once

#include <string>

#include "report/data/report.hpp"

namespace cleat::report {

/// A digest of the finding's kind and headline, without line numbers, directories, addresses or counts.
std::string fingerprint(const Finding& finding);

/// The digest under which release 0.1 filed users' alerts.
std::string fingerprint_of_0_1(const Finding& finding);

/// Each finding of the baseline excuses at most one of the report. Returns those that excused none.
std::vector<const Finding*> mark_known(Report& report, const Report& baseline);

/// Whether a fault that the report lacks is gone, as opposed to not reached.
bool got_through(const Report& report);

/// The report, with these entries of a baseline as known findings.
Report with_entries(Report report, const std::vector<const Finding*>& entries);

}  // namespace cleat::report
