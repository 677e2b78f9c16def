#include "cli/commands/commands.hpp"

#include <sys/mman.h>

#include <filesystem>
#include <fstream>

#include "cli/commands/policy.hpp"
#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "cli/output/outputs.hpp"
#include "cli/run/supervise.hpp"
#include "protocol/journal.hpp"
#include "report/formats/json/json.hpp"
#include "report/triage/merge.hpp"
#include "report/wording/rules.hpp"

namespace cleat::cli {
namespace {

std::vector<std::string> checker_options(const CheckOptions& options, const Policy& policy,
                                         const OutputOptions& outputs) {
    std::vector<std::string> words;
    if (policy.disables("missing-flush")) words.emplace_back(protocol::option_no_withholding);
    if (options.guard_host) words.emplace_back(protocol::option_guard_host);
    if (options.break_in_debugger)
        words.push_back(protocol::option_break + std::to_string(policy.failing_faults()));

    const bool wants_timeline = options.record || outputs.html_file || outputs.trace_file;
    if (wants_timeline || outputs.history) words.emplace_back(protocol::option_record);
    if (wants_timeline) words.emplace_back(protocol::option_profile);
    return words;
}

bool holds_report(const std::string& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return false;
    std::string first, key;
    std::ifstream{path} >> first >> key;
    return first == "{" && key == "\"schema\":";
}

/// Only a JSON report may replace one that was read, which is how a baseline is brought up to date.
void protect_inputs(std::vector<std::string> reports, const PolicyOptions& policy,
                    const OutputOptions& outputs) {
    const auto refuse_among = [](const std::vector<std::string>& inputs,
                                 const std::optional<std::string>& output) {
        std::error_code ignored;
        for (const std::string& input : inputs) {
            if (output && std::filesystem::is_regular_file(input, ignored) &&
                std::filesystem::equivalent(input, *output, ignored)) {
                throw Failure(*output + " is an input, and would be overwritten");
            }
        }
    };
    if (policy.baseline_file) reports.push_back(*policy.baseline_file);
    refuse_among(policy.suppression_files, outputs.json_file);
    for (const auto& output :
         {outputs.sarif_file, outputs.html_file, outputs.trace_file, outputs.suppressions_file}) {
        refuse_among(reports, output);
        // As after `--html r-*.json`, with the page's name forgotten.
        if (output && holds_report(*output))
            throw Failure(*output + " is a saved report, and would be overwritten");
        refuse_among(policy.suppression_files, output);
    }
}

void print_report(std::FILE* stream, const report::Report& result, const OutputOptions& outputs) {
    report::TextStyle style = style_for(stream);
    style.histories = outputs.history;
    print(stream, report::to_text(result, style));
}

}  // namespace

int check(const CheckOptions& options, const PolicyOptions& policy_options,
          const OutputOptions& output_options) {
    if (options.record && !output_options.json_file) throw Failure("--record needs --json FILE to save to");
    if (options.guard_host && pkey_alloc(0, 0) < 0) {
        throw Failure("--guard-host needs memory protection keys, which this CPU or kernel lacks");
    }
    protect_inputs({}, policy_options, output_options);
    const Policy policy(policy_options);
    const Outputs outputs(output_options, policy.has_baseline());
    const report::TextStyle style = style_for(stderr);

    Supervision supervision{options.command, options.timeout_seconds,
                            checker_options(options, policy, output_options)};
    supervision.announce = [&](const report::Finding& finding, bool stuck) {
        report::Report alone{.findings = {finding}};
        policy.apply(alone);
        if (!alone.findings.empty() && !alone.findings.front().known) {
            print(stderr, report::announcement(finding, stuck, style));
        }
    };

    const SignalQueue signals;
    report::Report result = supervise(supervision, signals);
    policy.apply(result);
    print_report(stderr, result, output_options);
    const bool written = outputs.write(result);

    if (const int status = result.runs.front().status; status != 0) return status;
    return written ? policy.status(result) : status_own_failure;
}

int merge_reports(const std::vector<std::string>& files, const PolicyOptions& policy_options,
                  const OutputOptions& output_options) {
    protect_inputs(files, policy_options, output_options);
    const Policy policy(policy_options);
    const Outputs outputs(output_options, policy.has_baseline());

    std::vector<report::Report> reports;
    reports.reserve(files.size());
    for (const std::string& file : files) {
        reports.push_back(report::parse_report(read_file(file == "-" ? "/dev/stdin" : file), file));
    }
    report::Report result = report::merge(std::move(reports));
    policy.apply(result);

    // The files first: a reader such as `head` may close the text's pipe.
    const bool written = outputs.write(result);
    print_report(outputs.takes_stdout() ? stderr : stdout, result, output_options);
    return written ? policy.status(result) : status_own_failure;
}

int explain(const std::optional<std::string>& rule) {
    if (rule) {
        print(stdout, fmt::format("{}\n\n{}\n", *rule, report::rule_named(*rule).text));
        return 0;
    }
    for (const report::Rule& each : report::all_rules()) {
        print(stdout, fmt::format("{:26} {}\n", each.name, each.summary));
    }
    return 0;
}

int render_journal() {
    const MappedFile file("/dev/stdin");
    if (file.bytes().size() < sizeof(protocol::Header)) throw Failure("the standard input is not a journal");
    report::JournalReader journal(file.bytes());
    report::Symbolizer symbolizer;
    const report::Report result = report::merge({report::collect(journal, {}, symbolizer)});
    print(stderr, report::to_text(result, style_for(stderr)));
    return 0;
}

}  // namespace cleat::cli
