#pragma once

#include <string>
#include <vector>

#include "report/data/report.hpp"

namespace cleat::report {

/// Equal for one call from one place, whatever its process or role.
std::string identity(const Site& site);

/// Equal for findings that are one fault at the same places, whatever their process or count.
std::string identity(const Finding& finding);

/// Also words the message again. Process ids may then repeat.
void add_occurrences(Finding& total, const Finding& more);

/// Leaves out each snapshot that a later report of its run includes.
void drop_earlier_snapshots(std::vector<Report>& reports);

/// One report, with equal findings added up and the most urgent first.
Report merge(std::vector<Report> reports);

}  // namespace cleat::report
