// Suppression files; docs/command.md has the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/data/report.hpp"

namespace cleat::report {

/// The conditions are shell patterns; an empty one matches anything.
struct Suppression {
    std::string rule;  ///< Or "*".
    std::string call;
    std::string function;
    std::string file;
    std::string module;
    bool headline_only = false;

    bool matches(const Finding& finding) const;
};

/// Throws std::runtime_error with `file_name`, the line and the cause.
std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file_name);

/// A file that suppresses the report's findings, each as narrowly as survives an edit.
std::string to_suppressions(const Report& report);

}  // namespace cleat::report
