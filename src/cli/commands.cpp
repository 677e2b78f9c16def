#include "cli/commands.hpp"

#include "check/wire/journal.hpp"
#include "cli/failure.hpp"
#include "cli/files.hpp"
#include "cli/outputs.hpp"
#include "cli/policy.hpp"
#include "cli/supervise.hpp"
#include "report/json.hpp"
#include "report/merge.hpp"
#include "report/rules.hpp"

namespace cleat::cli {

int check(const CheckOptions& options, const PolicyOptions& policy_options,
          const OutputOptions& output_options) {
    const Policy policy(policy_options);
    const Outputs outputs(output_options, policy.has_baseline());
    const report::TextStyle style = style_for(stderr);

    Supervision supervision{options.command, options.timeout_seconds};
    if (policy.disables("missing-flush"))
        supervision.checker_options.emplace_back(wire::option_no_withholding);
    if (options.guard_host) supervision.checker_options.emplace_back(wire::option_guard_host);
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
    print(stderr, report::to_text(result, style));
    const bool written = outputs.write(result);

    if (const int status = result.runs.front().status; status != 0) return status;
    return written ? policy.status(result) : status_own_failure;
}

int merge_reports(const std::vector<std::string>& files, const PolicyOptions& policy_options,
                  const OutputOptions& output_options) {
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
    std::FILE* stream = outputs.takes_stdout() ? stderr : stdout;
    print(stream, report::to_text(result, style_for(stream)));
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
    if (file.bytes().size() < sizeof(wire::Header)) throw Failure("the standard input is not a journal");
    report::JournalReader journal(file.bytes());
    report::Symbolizer symbolizer;
    const report::Report result = report::merge({report::collect(journal, {}, symbolizer)});
    print(stderr, report::to_text(result, style_for(stderr)));
    return 0;
}

}  // namespace cleat::cli
