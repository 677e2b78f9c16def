// Where a report goes, and in which formats.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/commands/options.hpp"
#include "cli/output/destination.hpp"
#include "report/data/report.hpp"
#include "report/formats/recognition.hpp"
#include "report/formats/text.hpp"
#include "report/triage/baseline.hpp"

namespace cleat::cli {

/// Colour on a terminal, unless NO_COLOR is set.
report::TextStyle style_for(int descriptor);

/// The line that cleat's own failures get.
void print_failure(std::string_view message);

/// An output replaces only an empty file, or one that cleat wrote in the same format.
class Outputs {
public:
    /// `reports` are those to merge, and none for a check. Throws if a file cannot be written, or may not be
    /// replaced. Files keep their old contents until `write`.
    Outputs(const OutputOptions& options, PolicyOptions policy, std::vector<std::string> reports);

    bool takes_stdout() const;

    /// Tries every file. Returns false after it has named those that failed. `unseen` are the baseline's
    /// entries that the run could not have found.
    bool write(const report::Report& report, const report::Unjudged& unseen) const;

private:
    struct Output {
        Destination destination;
        report::Format format;
        std::function<std::string(const report::Report&)> render;
    };

    void add(const std::optional<std::string>& name, report::Format format, decltype(Output::render) render);
    bool updates_baseline(const Output& output) const;
    void check_replaceable(const Output& output) const;

    PolicyOptions policy_;
    std::vector<std::string> reports_;
    std::vector<Output> outputs_;
};

}  // namespace cleat::cli
