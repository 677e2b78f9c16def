// Runs a program under `cleat check`, and reads the report.
#pragma once

#include <gtest/gtest.h>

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

/// `subcommand` is "check" or "mend".
CheckedRun run_under(const std::string& subcommand, Command command,
                     const std::vector<std::string>& options = {});
inline CheckedRun run_checked(Command command, const std::vector<std::string>& options = {}) {
    return run_under("check", std::move(command), options);
}

/// The status of a scenario that needs what the device lacks.
inline constexpr int scenario_skipped = 77;

struct ScenarioRun {
    std::string name;
    std::string expected;
    std::string traits;
    bool on_strict_driver = false;
    std::vector<std::string> options;

    bool has(std::string_view trait) const { return traits.find(trait) != std::string::npos; }
};

inline void PrintTo(const ScenarioRun& scenario, std::ostream* out) { *out << scenario.name; }
std::string scenario_name(const testing::TestParamInfo<ScenarioRun>& info);

/// Those of the program's scenarios that have the trait.
std::vector<ScenarioRun> list_scenarios(const std::string& program, std::string_view trait,
                                        const std::vector<std::string>& options = {});
bool leads_with_marked_line(const nlohmann::json& finding);

}  // namespace cleat::test
