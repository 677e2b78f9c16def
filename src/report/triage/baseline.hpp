// Tells old findings from new ones, across edits that move lines.
#pragma once

#include <string>

#include "report/data/report.hpp"

namespace cleat::report {

/// A digest of the finding's kind and headline, without line numbers, directories, addresses or counts.
std::string fingerprint(const Finding& finding);

/// The digest under which release 0.1 filed users' alerts.
std::string fingerprint_of_0_1(const Finding& finding);

/// The frames that tell a site's callers apart: its headline, and the user's own beyond it.
std::vector<const Frame*> lasting_frames(const Site& site);

/// The source's name without its directory, or else the module's.
std::string lasting_file(const Frame& frame);

/// Each finding of the baseline excuses at most one of the report. Returns those that excused none.
std::vector<const Finding*> mark_known(Report& report, const Report& baseline);

/// Whether a fault that the report lacks is gone, as opposed to not reached.
bool got_through(const Report& report);

/// Marks the findings that a run without these options, which checks a sample, may miss.
void note_closer_looks(Report& report, const std::vector<std::string>& options);

/// Whether the run would have found the baseline's entry if its fault were still there.
bool could_have_found(const Report& report, const Report& baseline, const Finding& entry);

/// The entries of a baseline that a run could not have found.
struct Unjudged {
    std::vector<const Finding*> entries;
    bool kernel_ran = false;  ///< In the run that found them.
};

/// The report, with these as known findings.
Report with_entries(Report report, const Unjudged& unjudged);

}  // namespace cleat::report
