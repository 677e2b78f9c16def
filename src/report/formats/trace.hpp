// The timeline in Chrome's trace event format, which Perfetto opens.
#pragma once

#include <string>

#include "report/data/report.hpp"

namespace cleat::report {

std::string to_trace(const Report& report);

}  // namespace cleat::report
