// Who called a finding's headline, in words. Files below `directory` are shown by their relative path.
#pragma once

#include "report/triage/lines.hpp"

namespace cleat::report {

/// As "called from main.c:12 in main", innermost first. The site has a stack.
std::vector<std::string> describe_callers(const Site& site, std::size_t most, std::string_view directory);

struct CallerInTree {
    std::size_t depth = 0;
    std::string text;
    bool has_share = false;  ///< The text says how much of the fault came this way.
};

/// A caller that several findings have in common stands once, and each has its share where it parts from
/// the rest.
std::vector<CallerInTree> tree_of_callers(const FaultyLine& line, std::string_view directory);

/// Whether the message starts with the finding's count.
bool is_counted_in_message(const Finding& finding);

}  // namespace cleat::report
