// The small form of a baseline. It holds only what findings are matched by, in a fixed order, so it changes
// only when they do.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/data/report.hpp"

namespace cleat::report {

std::string to_baseline_text(const Report& report);

/// Its entries as findings. None if the text is not in this form, though it may be a whole report. Throws
/// std::runtime_error, naming `file_name` and the cause, if it is and cannot be read.
std::optional<Report> parse_small_baseline(std::string_view text, std::string_view file_name);

}  // namespace cleat::report
