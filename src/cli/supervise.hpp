// Runs a program under the checker, from its start to the report.
#pragma once

#include "cli/environment.hpp"
#include "cli/journals.hpp"
#include "cli/signals.hpp"
#include "report/report.hpp"

namespace cleat::cli {

struct Supervision {
    std::vector<std::string> command;
    std::optional<double> timeout_seconds;
    std::vector<std::string> checker_options;
    Routes routes;
    Announcer announce = [](const report::Finding&, bool) {};
};

/// The report has one run, and all findings.
report::Report supervise(const Supervision& supervision, const SignalQueue& signals);

}  // namespace cleat::cli
