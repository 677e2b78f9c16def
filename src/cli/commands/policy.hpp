// Which findings count, and what they mean for the exit status.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cli/commands/options.hpp"
#include "report/data/report.hpp"
#include "report/triage/baseline.hpp"
#include "report/triage/ownership.hpp"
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

    /// Marks the user's own frames, and drops disabled and suppressed findings. Returns those.
    std::vector<report::Finding> filter(report::Report& report) const;

    /// Filters, marks the findings in the baseline, and lists its entries that are fixed. Returns the entries
    /// that the run could not have found.
    report::Unjudged apply(report::Report& report) const;

    /// The exit status if the program succeeded.
    int status(const report::Report& report) const;

private:
    PolicyOptions options_;
    report::Ownership ownership_;
    std::vector<report::Suppression> suppressions_;
    std::optional<report::Report> baseline_;
};

}  // namespace cleat::cli
