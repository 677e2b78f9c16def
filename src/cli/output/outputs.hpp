// Where a report goes, and in which formats.
#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "cli/commands/options.hpp"
#include "report/data/report.hpp"
#include "report/formats/text.hpp"

namespace cleat::cli {

/// Colour on a terminal, unless NO_COLOR is set.
report::TextStyle style_for(std::FILE* stream);

/// The line that cleat's own failures get.
void print_failure(std::string_view message);

class Outputs {
public:
    /// Throws if a file cannot be written. Files keep their old contents until `write`.
    Outputs(const OutputOptions& options, bool has_baseline);

    bool takes_stdout() const;

    /// Tries every file. Returns false after it has named those that failed.
    bool write(const report::Report& report) const;

private:
    using Format = std::function<std::string(const report::Report&)>;
    struct Output {
        std::string path;
        Format format;
    };

    void add(const std::optional<std::string>& name, Format format);

    std::vector<Output> outputs_;
};

}  // namespace cleat::cli
