#include "cli/commands/commands.hpp"

#include <unistd.h>
#include "cli/commands/policy.hpp"
#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "cli/output/outputs.hpp"
#include "cli/run/snapshots.hpp"
#include "cli/run/supervise.hpp"
#include "protocol/journal.hpp"
#include "report/formats/json/json.hpp"
#include "report/triage/merge.hpp"
#include "report/wording/rules.hpp"

namespace cleat::cli {
namespace {

protocol::Options checker_options(const CheckOptions& options, const Policy& policy,
                                  const OutputOptions& outputs) {
    const bool wants_timeline = options.record || outputs.html_file || outputs.trace_file;
    return {.no_withholding = policy.disables("missing-flush"),
            .guard_host = options.guard_host,
            .record = wants_timeline || outputs.history,
            .device_times = wants_timeline || options.profile,
            .profile = options.profile,
            .no_upload_hashes = policy.disables("repeated-upload"),
            .as_gpu = options.as_gpu,
            .no_launch_cache = options.no_launch_cache,
            .no_kernels = options.kernels == "off" || options.profile,
            .read_kernels = options.kernels != "off" && options.profile,
            .full_kernels = options.kernels == "full",
            .no_protection_keys = options.no_protection_keys,
            .break_at = options.break_in_debugger ? policy.failing_faults() : protocol::FaultSet{}};
}

std::string text_for(int descriptor, const report::Report& result, const OutputOptions& outputs) {
    report::TextStyle style = style_for(descriptor);
    style.histories = outputs.history;
    return report::to_text(result, style);
}

/// For a report that no program's output is mixed with.
int judge_and_print(report::Report result, const Policy& policy, const Outputs& outputs,
                    const OutputOptions& output_options) {
    // A write past `ulimit -f` then fails like any other.
    std::signal(SIGXFSZ, SIG_IGN);
    const auto unseen = policy.apply(result);

    // The files first: a reader such as `head` may close the text's pipe.
    bool written = outputs.write(result, unseen);
    if (outputs.takes_stdout()) {
        written &= print_message(text_for(STDERR_FILENO, result, output_options));
    } else {
        print(text_for(STDOUT_FILENO, result, output_options));
    }
    return written ? policy.status(result) : status_own_failure;
}

PolicyOptions for_check(PolicyOptions policy, const CheckOptions& options) {
    if (!options.profile) return policy;
    if (options.guard_host || options.kernels == "full") {
        throw Failure(fmt::format("{} would distort the figures of --profile; make two runs",
                                  options.guard_host ? "--guard-host" : "--kernels full"));
    }
    policy.disabled_rules.emplace_back("missing-flush");
    return policy;
}

struct Ending {
    report::Report report;
    bool is_written = false;
};

Ending run_and_report(Supervision supervision, const Policy& policy, const Outputs& outputs,
                      const OutputOptions& output_options) {
    const report::TextStyle style = style_for(STDERR_FILENO);
    supervision.announce = [&](const report::Finding& finding, bool stuck) {
        report::Report alone{.findings = {finding}};
        policy.apply(alone);
        if (!alone.findings.empty() && !alone.findings.front().known) {
            print_message(report::announcement(finding, stuck, style));
        }
    };
    supervision.prepare_snapshot = [&](report::Report& snapshot) { policy.filter(snapshot); };

    const SignalQueue signals;
    report::Report result = supervise(supervision, signals);
    // A program that is ended from outside has not failed of itself.
    if (const int signal = result.runs.front().status - 128;
        signal == SIGPIPE || signal == SIGINT || signal == SIGTERM || signal == SIGKILL || signal == SIGHUP)
        std::erase_if(result.findings, [](const report::Finding& finding) {
            return finding.kind == "failed-call.likely-cause";
        });
    const auto unseen = policy.apply(result);
    const bool printed = print_message(text_for(STDERR_FILENO, result, output_options));
    const bool written = outputs.write(result, unseen) && printed;
    return {std::move(result), written};
}

}  // namespace

int check(const CheckOptions& options, const PolicyOptions& policy_options,
          const OutputOptions& output_options) {
    if (options.record && !output_options.json_file) throw Failure("--record needs --json FILE to save to");

    const Policy policy(for_check(policy_options, options));
    const Outputs outputs(output_options, policy_options, {});
    const Ending ending = run_and_report(
        {options.command, options.timeout_seconds, checker_options(options, policy, output_options)}, policy,
        outputs, output_options);
    if (const int status = ending.report.runs.front().status; status != 0) return status;
    return ending.is_written ? policy.status(ending.report) : status_own_failure;
}

int mend(const MendOptions& options, const PolicyOptions& policy_options,
         const OutputOptions& output_options) {
    const Policy policy(policy_options);
    const Outputs outputs(output_options, policy_options, {});
    protocol::Options repairs{
        .mend = true, .skip_out_of_bounds = options.skip_out_of_bounds, .unmended = policy.disabled_faults()};
    if (options.patience_seconds)
        repairs.patience_ns = static_cast<std::uint64_t>(*options.patience_seconds * 1e9);
    const Ending ending =
        run_and_report({options.command, options.timeout_seconds, repairs}, policy, outputs, output_options);
    const int status = ending.report.runs.front().status;
    return status != 0 || ending.is_written ? status : status_own_failure;
}

int merge_reports(const std::vector<std::string>& files, const PolicyOptions& policy_options,
                  const OutputOptions& output_options) {
    const Policy policy(policy_options);
    const Outputs outputs(output_options, policy_options, files);

    std::vector<report::Report> reports;
    reports.reserve(files.size());
    for (const std::string& file : files) {
        reports.push_back(report::parse_report(read_file(file == "-" ? "/dev/stdin" : file), file));
    }
    report::drop_earlier_snapshots(reports);
    report::Report result = report::merge(std::move(reports));
    result.merged = true;
    return judge_and_print(std::move(result), policy, outputs, output_options);
}

int snapshot(int pid, const PolicyOptions& policy_options, const OutputOptions& output_options) {
    const Policy policy(policy_options);
    const Outputs outputs(output_options, policy_options, {});
    const bool wants_recordings =
        output_options.html_file || output_options.trace_file || output_options.history;
    return judge_and_print(ask_for_snapshot(pid, wants_recordings), policy, outputs, output_options);
}

int explain(const std::optional<std::string>& rule) {
    if (rule) {
        print(fmt::format("{}\n\n{}\n", *rule, report::rule_named(*rule).text));
        return 0;
    }
    for (const report::Rule& each : report::all_rules()) {
        print(fmt::format("{:26} {}\n", each.name, each.summary));
    }
    return 0;
}

int render_journal() {
    const MappedFile file(STDIN_FILENO);
    if (file.bytes().size() < sizeof(protocol::Header)) throw Failure("the standard input is not a journal");
    report::JournalReader journal(file.bytes());
    report::Symbolizer symbolizer;
    const report::Report result = report::merge({report::collect(journal, {}, symbolizer)});
    print_message(report::to_text(result, style_for(STDERR_FILENO)));
    return 0;
}

}  // namespace cleat::cli
