// Which findings count, and what they mean for the exit status.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cli/commands/options.hpp"
#include "report/data/report.hpp"
#include "report/triage/suppressions.hpp"

namespace cleat::cli {

class Policy {
public:
    /// Reads and checks everything that the options name, so that bad input fails before the program starts.
    explicit Policy(PolicyOptions options);

    bool disables(std::string_view rule) const;
    protocol::FaultSet disabled_faults() const;
    /// Those whose findings would fail the check.
    protocol::FaultSet failing_faults() const;

    /// Drops disabled and suppressed findings, and marks those in the baseline. Returns the baseline's other
    /// entries.
    std::vector<const report::Finding*> apply(report::Report& report) const;

    /// The exit status if the program succeeded.
    int status(const report::Report& report) const;

private:
    PolicyOptions options_;
    std::vector<report::Suppression> suppressions_;
    std::optional<report::Report> baseline_;
};

}  // namespace cleat::cli
