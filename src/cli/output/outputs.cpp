#include "cli/output/outputs.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "report/formats/html.hpp"
#include "report/formats/json/json.hpp"
#include "report/formats/sarif.hpp"
#include "report/formats/trace.hpp"
#include "report/triage/suppressions.hpp"
#include "report/wording/printable.hpp"

namespace cleat::cli {
namespace {

std::string output_path(std::string name) {
    if (name.empty()) throw Failure("an output file's name is empty");
    if (name == "-") return "/dev/stdout";
    for (std::size_t at = 0; (at = name.find("%p", at)) != std::string::npos;) {
        name.replace(at, 2, std::to_string(getpid()));
    }
    return name;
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

report::TextStyle style_for(std::FILE* stream) {
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return std::string_view(value ? value : "");
    };
    std::error_code ignored;
    return {.colour = isatty(fileno(stream)) && variable("NO_COLOR").empty() && variable("TERM") != "dumb",
            .directory = std::filesystem::current_path(ignored)};
}

void print_failure(std::string_view message) {
    print(stderr, fmt::format("cleat: {}\n", report::printable(message)));
}

Outputs::Outputs(const OutputOptions& options, bool has_baseline) {
    add(options.json_file, report::to_json_text);
    add(options.html_file, report::to_html);
    add(options.trace_file, [](const report::Report& report) {
        if (report.calls > 0 && !report.has_recording()) {
            throw Failure("there is no timeline for --trace; save the report with `cleat check --record`");
        }
        return to_trace(report);
    });
    add(options.suppressions_file, report::to_suppressions);
    if (options.sarif_file) {
        const report::SarifOptions sarif{source_root(options.source_root), has_baseline};
        add(options.sarif_file, [sarif](const report::Report& report) { return to_sarif(report, sarif); });
    }
}

void Outputs::add(const std::optional<std::string>& name, Format format) {
    if (!name) return;
    std::string path = output_path(*name);
    if (std::ranges::find(outputs_, path, &Output::path) != outputs_.end()) {
        throw Failure("two outputs would both go to " + path);
    }
    check_writable(path);
    outputs_.push_back({std::move(path), std::move(format)});
}

bool Outputs::takes_stdout() const {
    return std::ranges::find(outputs_, "/dev/stdout", &Output::path) != outputs_.end();
}

bool Outputs::write(const report::Report& report) const {
    bool all_written = true;
    for (const Output& output : outputs_) {
        try {
            write_file(output.path, output.format(report));
        } catch (const Failure& failure) {
            print_failure(failure.what());
            all_written = false;
        }
    }
    return all_written;
}

}  // namespace cleat::cli
