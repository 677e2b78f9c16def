#include "cli/output/outputs.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "report/formats/html.hpp"
#include "report/formats/json/baseline_json.hpp"
#include "report/formats/json/json.hpp"
#include "report/formats/sarif.hpp"
#include "report/formats/trace.hpp"
#include "report/triage/baseline.hpp"
#include "report/triage/suppressions.hpp"
#include "report/wording/printable.hpp"

namespace cleat::cli {
namespace {

using report::Format;

std::string_view describe(Format format) {
    switch (format) {
        case Format::report: return "a saved report";
        case Format::merged_report: return "a saved report of several runs";
        case Format::sarif: return "a SARIF file";
        case Format::page: return "a page";
        case Format::trace: return "a trace";
        case Format::suppressions: return "a file of generated suppressions";
        case Format::baseline: return "a baseline";
        case Format::other: break;
    }
    return "not as cleat wrote it";
}

std::filesystem::path source_root(const std::optional<std::string>& chosen) {
    if (chosen) return std::filesystem::canonical(*chosen);
    std::filesystem::path here = std::filesystem::current_path();
    std::error_code ignored;
    for (auto directory = here; directory.has_relative_path(); directory = directory.parent_path()) {
        if (std::filesystem::exists(directory / ".git", ignored)) return directory;
    }
    return here;
}

}  // namespace

report::TextStyle style_for(int descriptor) {
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return std::string_view(value ? value : "");
    };
    std::error_code ignored;
    return {.colour = isatty(descriptor) && variable("NO_COLOR").empty() && variable("TERM") != "dumb",
            .directory = std::filesystem::current_path(ignored)};
}

void print_failure(std::string_view message) {
    print_message(fmt::format("cleat: {}\n", report::printable(message)));
}

Outputs::Outputs(const OutputOptions& options, PolicyOptions policy, std::vector<std::string> reports)
    : policy_(std::move(policy)), reports_(std::move(reports)) {
    add(options.json_file, reports_.empty() ? Format::report : Format::merged_report, report::to_json_text);
    add(options.baseline_file, Format::baseline, report::to_baseline_text);
    add(options.html_file, Format::page, report::to_html);
    add(options.trace_file, Format::trace, [](const report::Report& report) {
        if (report.calls > 0 && !report.has_recording()) {
            throw Failure("there is no timeline for --trace; start the check with `cleat check --record`");
        }
        return to_trace(report);
    });
    add(options.suppressions_file, Format::suppressions, report::to_suppressions);
    if (options.sarif_file) {
        const report::SarifOptions sarif{source_root(options.source_root), policy_.baseline_file.has_value()};
        add(options.sarif_file, Format::sarif,
            [sarif](const report::Report& report) { return to_sarif(report, sarif); });
    }
}

void Outputs::add(const std::optional<std::string>& name, Format format, decltype(Output::render) render) {
    if (!name) return;
    Output output{Destination(*name), format, std::move(render)};
    for (const Output& other : outputs_) {
        if (output.destination.is_same_as(other.destination)) {
            throw Failure("two outputs would both go to " + output.destination.name());
        }
    }
    const auto refuse_input = [&](const std::string& input) {
        if (output.destination.is_same_file_as(input))
            throw Failure(*name + " is an input, and would be overwritten");
    };
    std::ranges::for_each(policy_.suppression_files, refuse_input);
    if (format != Format::report && format != Format::merged_report) {
        std::ranges::for_each(reports_, refuse_input);
        if (policy_.baseline_file && format != Format::baseline) refuse_input(*policy_.baseline_file);
    }
    // A small baseline stays small when --json brings it up to date.
    if (updates_baseline(output) && report::recognize(read_file(*policy_.baseline_file)) == Format::baseline)
        output = {output.destination, Format::baseline, report::to_baseline_text};
    check_replaceable(output);
    outputs_.push_back(std::move(output));
}

bool Outputs::updates_baseline(const Output& output) const {
    return policy_.baseline_file && output.destination.is_same_file_as(*policy_.baseline_file);
}

void Outputs::check_replaceable(const Output& output) const {
    const Destination& destination = output.destination;
    if (!destination.replaces_something() || updates_baseline(output)) return;
    const Format found = report::recognize(read_file(destination.name()));
    if (found == output.format || (found == Format::merged_report && output.format == Format::report)) return;
    // As after `cleat report --json r-*.json`, with the output's name forgotten.
    throw Failure(fmt::format("{} is {}, and would be overwritten; remove it, or name another file",
                              destination.name(), describe(found)));
}

bool Outputs::takes_stdout() const {
    return std::ranges::any_of(outputs_, &Destination::is_standard_output, &Output::destination);
}

bool Outputs::write(const report::Report& report, const report::Unjudged& unseen) const {
    const char* shortfall = report.is_snapshot()  ? "the program is still running"
                            : got_through(report) ? "the run did not check everything"
                                                  : "the run did not get through";
    bool all_written = true;
    for (const Output& output : outputs_) {
        try {
            // The program may have made a file of that name meanwhile.
            if (reports_.empty()) check_replaceable(output);
            const bool keeps_entries = !unseen.entries.empty() && updates_baseline(output);
            if (output.format == Format::baseline && !updates_baseline(output) && !got_through(report) &&
                output.destination.replaces_something()) {
                throw Failure(
                    fmt::format("{}, so {} stays as it was; give it to --baseline too, to add to it",
                                shortfall, output.destination.name()));
            }
            std::string text =
                keeps_entries ? output.render(with_entries(report, unseen)) : output.render(report);
            if (output.format == Format::suppressions && output.destination.is_file())
                text = report::sealed(text);
            output.destination.write(text);
            if (keeps_entries) {
                print_failure(fmt::format("{}, so {} keeps the entries that were not seen", shortfall,
                                          output.destination.name()));
            }
        } catch (const Failure& failure) {
            print_failure(failure.what());
            all_written = false;
        }
    }
    return all_written;
}

}  // namespace cleat::cli
