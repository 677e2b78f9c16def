// The report for code scanning services and editors: SARIF 2.1.0.
#pragma once

#include <filesystem>
#include <string>

#include "report/data/report.hpp"

namespace cleat::report {

struct SarifOptions {
    std::filesystem::path source_root;  ///< Canonical. Files below it get relative paths.
    bool has_baseline = false;
};

std::string to_sarif(const Report& report, const SarifOptions& options);

}  // namespace cleat::report
