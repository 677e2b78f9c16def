// The rules' names and descriptions, from docs/rules.md as it was at build time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cleat::report {

struct Rule {
    std::string name;
    std::string summary;  ///< The section's first line.
    std::string text;     ///< The whole section, in Markdown.
};

const std::vector<Rule>& all_rules();

/// Null if there is none.
const Rule* find_rule(std::string_view name);

/// Throws std::runtime_error if there is none.
const Rule& rule_named(std::string_view name);

}  // namespace cleat::report
