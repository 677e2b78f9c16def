// Puts the recordings of several processes on one time axis.
#pragma once

#include <vector>

#include "report/data/report.hpp"

namespace cleat::report {

/// Where each process's recording starts. A long pause between recordings, as between two runs whose
/// reports were merged, is cut out.
std::vector<Time> starts_on_axis(const std::vector<Process>& processes);

}  // namespace cleat::report
