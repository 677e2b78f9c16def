// Runs a program under the checker, from its start to the report.
#pragma once

#include "cli/run/environment.hpp"
#include "cli/run/journals.hpp"
#include "cli/run/signals.hpp"
#include "report/data/report.hpp"

namespace cleat::cli {

struct Supervision {
    std::vector<std::string> command;
    std::optional<double> timeout_seconds;
    protocol::Options checker_options;
    Routes routes;
    Announcer announce = [](const report::Finding&, bool) {};
    std::function<void(report::Report&)> prepare_snapshot = [](report::Report&) {};
};

/// The report has one run, and all findings.
report::Report supervise(const Supervision& supervision, const SignalQueue& signals);

}  // namespace cleat::cli
