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
    /// Bit N is set if a finding of Fault N would fail the check.
    std::uint64_t failing_faults() const;
    bool has_baseline() const { return baseline_.has_value(); }

    /// Drops disabled and suppressed findings, and marks those in the baseline.
    void apply(report::Report& report) const;

    /// The exit status if the program succeeded.
    int status(const report::Report& report) const;

private:
    PolicyOptions options_;
    std::vector<report::Suppression> suppressions_;
    std::optional<report::Report> baseline_;
};

}  // namespace cleat::cli
