// Suppression files; docs/command.md has the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/data/report.hpp"

namespace cleat::report {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// The conditions are shell patterns; an empty one matches anything.
struct Suppression {
    std::string rule;  ///< Or "*".
    std::string call;
    std::string function;
    std::string file;
    std::string module;
    bool headline_only = false;
    std::string origin;  ///< As "cleat.supp:3: leak function=main".

    bool matches(const Finding& finding) const;
};

/// Throws std::runtime_error with `file_name`, the line and the cause.
std::vector<Suppression> parse_suppressions(std::string_view text, std::string_view file_name);

/// A file that suppresses the report's findings, each as narrowly as survives an edit.
std::string to_suppressions(const Report& report);

/// With a first line by which `is_sealed` tells that nobody has edited the text since.
std::string sealed(std::string_view suppressions);
bool is_sealed(std::string_view text);

}  // namespace cleat::report
