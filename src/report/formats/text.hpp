// The report for people, in the manner of a compiler's diagnostics.
#pragma once

#include <string>

#include "report/data/report.hpp"

namespace cleat::report {

struct TextStyle {
    bool colour = false;
    std::string directory;   ///< Files below it are shown by their relative path.
    bool histories = false;  ///< Follow each finding with the reference history of its objects.
};

std::string to_text(const Report& report, const TextStyle& style);

/// A finding as told while the program runs. `stuck` is for one that may yet turn out to be none.
std::string announcement(const Finding& finding, bool stuck, const TextStyle& style);

}  // namespace cleat::report
