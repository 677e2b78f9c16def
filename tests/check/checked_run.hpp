// Runs a program under `cleat check`, and reads the report.
#pragma once

#include <nlohmann/json.hpp>

#include "support/command.hpp"

namespace cleat::test {

struct CheckedRun {
    Outcome outcome;
    nlohmann::json report;

    /// As "error[leak]", sorted.
    std::vector<std::string> findings() const;
};

/// Uses PoCL, unless the test's own environment chooses a driver.
Command on_default_driver(std::vector<std::string> arguments);
Command on_rusticl(std::vector<std::string> arguments);

CheckedRun run_checked(Command command, const std::vector<std::string>& options = {});

}  // namespace cleat::test
