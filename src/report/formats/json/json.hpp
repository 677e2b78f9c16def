// The report for programs, and the form in which reports are saved.
#pragma once

#include <string>
#include <string_view>

#include "report/data/report.hpp"

namespace cleat::report {

/// Fields may be added without raising it. None may change its meaning or go away.
inline constexpr int json_schema = 1;

std::string to_json_text(const Report& report);

/// Throws std::runtime_error, naming `file_name` and the cause, unless `text` is a report that this
/// version can read. Nothing in the result is marked as known.
Report parse_report(std::string_view text, std::string_view file_name);

}  // namespace cleat::report
