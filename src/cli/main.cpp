// The command line. Each flag is declared here, once.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>

#include "cli/commands/commands.hpp"
#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "cli/output/outputs.hpp"

namespace cleat::cli {
namespace {

constexpr double longest_timeout_seconds = 1e9;

template <class T>
CLI::Option* add_optional(CLI::App& app, const std::string& name, std::optional<T>& target,
                          const std::string& help) {
    return app.add_option_function<T>(name, [&target](const T& value) { target = value; }, help);
}

void add_output_flags(CLI::App& app, OutputOptions& options) {
    add_optional(app, "--json", options.json_file, "Also write the report as JSON")->option_text("FILE");
    add_optional(app, "--sarif", options.sarif_file, "Also write the report as SARIF 2.1.0")
        ->option_text("FILE");
    add_optional(app, "--html", options.html_file, "Also write a page with the findings and a timeline")
        ->option_text("FILE");
    add_optional(app, "--trace", options.trace_file,
                 "Also write the timeline as a Chrome trace, for Perfetto")
        ->option_text("FILE");
    add_optional(app, "--save-baseline", options.baseline_file, "Also write the findings as a small baseline")
        ->option_text("FILE");
    app.add_flag("--history", options.history, "Print the reference history of the objects in findings");
    add_optional(app, "--source-root", options.source_root,
                 "What SARIF paths are relative to (default: the enclosing git checkout)")
        ->check(CLI::ExistingDirectory)
        ->option_text("DIR");
    app.add_flag("--gen-suppressions{/dev/stderr}", options.suppressions_file,
                 "Print suppressions for the findings, or with =FILE write them there")
        ->option_text("[=FILE]");
}

void add_filter_flags(CLI::App& app, PolicyOptions& options, const std::string& help_for_disable) {
    app.add_option("--suppressions", options.suppression_files, "Leave out the findings that FILE matches")
        ->allow_extra_args(false)
        ->option_text("FILE");
    app.add_option("--disable", options.disabled_rules, help_for_disable)
        ->allow_extra_args(false)
        ->delimiter(',')
        ->option_text("RULE[,RULE]");
}

void add_policy_flags(CLI::App& app, PolicyOptions& options) {
    add_filter_flags(app, options, "Leave out the findings of these rules");
    add_optional(app, "--baseline", options.baseline_file,
                 "Fail only on findings that this baseline or JSON report lacks")
        ->option_text("FILE");
    app.add_option_function<std::string>(
           "--fail-on",
           [&options](const std::string& name) {
               for (const auto severity : {report::Severity::warning, report::Severity::advice}) {
                   if (name == report::severity_name(severity)) options.fail_on = severity;
               }
           },
           "The lowest severity that fails: error (default), warning or advice")
        ->check(CLI::IsMember({"error", "warning", "advice"}))
        ->option_text("SEVERITY");
    app.add_option("--error-exitcode", options.error_exitcode,
                   "The exit status for that (default: 66; 0 for none)")
        ->check(CLI::Range(0, 255))
        ->option_text("N");
    app.add_flag("--require-calls", options.require_calls, "Fail also when no OpenCL call was seen");
    app.add_flag("--require-kernels", options.require_kernels, "Fail also when no kernel ran");
    app.add_option("--own", options.own_code, "Count this source path or module as your code")
        ->allow_extra_args(false)
        ->option_text("PATTERN");
    app.add_option("--not-own", options.other_code, "Count this source path or module as another's code")
        ->allow_extra_args(false)
        ->option_text("PATTERN");
}

void add_seconds(CLI::App& app, const std::string& name, std::optional<double>& target,
                 const std::string& help) {
    const auto set = [name, &target](double seconds) {
        if (!(seconds > 0 && seconds <= longest_timeout_seconds)) {
            throw Failure(fmt::format("{} takes more than 0 and at most {:.0f} seconds, not {}", name,
                                      longest_timeout_seconds, seconds));
        }
        target = seconds;
    };
    app.add_option_function<double>(name, set, help)->option_text("SECONDS");
}

void add_mend_flags(CLI::App& app, MendOptions& options, PolicyOptions& policy, OutputOptions& outputs) {
    app.add_flag("--skip-out-of-bounds", options.skip_out_of_bounds,
                 "Also skip kernels' accesses out of bounds (slower)");
    add_seconds(app, "--patience", options.patience_seconds,
                "How long a repair may wait for the device (default: 10)");
    add_seconds(app, "--timeout", options.timeout_seconds,
                "End the program then, and say what it waited for");
    add_optional(app, "--json", outputs.json_file, "Also write the report as JSON")->option_text("FILE");
    add_filter_flags(app, policy, "Neither repair nor report the faults of these rules");
}

void add_check_flags(CLI::App& app, CheckOptions& options) {
    add_seconds(app, "--timeout", options.timeout_seconds,
                "End the program then, and say what it waited for");
    app.add_option("--kernels", options.kernels,
                   "How to check inside kernels: off, fast (the default) or full")
        ->check(CLI::IsMember({"off", "fast", "full"}))
        ->option_text("MODE");
    app.add_flag("--guard-host", options.guard_host,
                 "Watch the host's use of every transfer's memory, and not a sample (slower)");
    app.add_flag("--profile", options.profile, "Sum up where the devices' time goes, and why they are idle");
    app.add_flag("--as-gpu", options.as_gpu, "Show CPU devices to the program as GPUs");
    app.add_flag("--record", options.record, "Save a timeline in the JSON report, for `cleat report`");
    app.add_flag("--break", options.break_in_debugger,
                 "Stop in an attached debugger at each call that fails the check");
    // For cleat's own tests and benchmarks.
    app.add_flag("--no-launch-cache", options.no_launch_cache)->group("");
    app.add_flag("--no-protection-keys", options.no_protection_keys)->group("");
}

/// The program's words never reach the option parser, which would read meaning into some of them.
std::vector<std::string> program_words(const CLI::App& app, char** separator, char** end) {
    std::vector<std::string> unparsed = app.remaining();
    if (!unparsed.empty() && unparsed.front().starts_with('-')) {
        throw Failure(
            fmt::format("unknown option {}; `cleat {} --help` lists them", unparsed.front(), app.get_name()));
    }
    if (separator != end) {
        if (!unparsed.empty())
            throw Failure(fmt::format("unexpected argument '{}' before --", unparsed.front()));
        unparsed.assign(separator + 1, end);
    }
    if (unparsed.empty())
        throw Failure(fmt::format("no program to {0}; usage: cleat {0} [OPTIONS] -- PROGRAM [ARGS...]",
                                  app.get_name()));
    return unparsed;
}

class HelpFormatter : public CLI::Formatter {
public:
    std::string make_usage(const CLI::App* app, std::string name) const override {
        if (app->get_prefix_command())
            return "Usage: cleat " + app->get_name() + " [OPTIONS] -- PROGRAM [ARGS...]\n";
        return Formatter::make_usage(app, name);
    }

    // Without the flag's implied value in braces.
    std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
        const std::string name = Formatter::make_option_name(option, is_positional);
        return name.substr(0, name.find('{'));
    }
};

int run_command_line(int argc, char** argv) {
    CLI::App app("Finds lifetime, flush and ordering faults in OpenCL programs.", "cleat");
    app.formatter(std::make_shared<HelpFormatter>());
    app.set_version_flag("--version", "cleat " CLEAT_VERSION);
    app.require_subcommand(0, 1);

    CheckOptions check_options;
    MendOptions mend_options;
    PolicyOptions policy;
    OutputOptions outputs;
    std::vector<std::string> files;
    std::optional<std::string> rule;

    CLI::App& check_app =
        *app.add_subcommand("check", "Run a program and report its faults")->prefix_command();
    add_check_flags(check_app, check_options);
    CLI::App& mend_app =
        *app.add_subcommand("mend", "Run a program and repair its faults meanwhile")->prefix_command();
    add_mend_flags(mend_app, mend_options, policy, outputs);
    CLI::App& report_app =
        *app.add_subcommand("report", "Merge saved JSON reports, and write them in any format");
    report_app.add_option("REPORT", files, "A file that --json wrote")->required()->option_text("...");
    int pid = 0;
    CLI::App& snapshot_app = *app.add_subcommand("snapshot", "Report on a checked program while it runs");
    snapshot_app.add_option("PID", pid, "The process id of `cleat check`, or of the program")
        ->required()
        ->check(CLI::Range(1, std::numeric_limits<int>::max()))
        ->option_text(" ");
    for (CLI::App* each : {&check_app, &report_app, &snapshot_app}) {
        add_output_flags(*each, outputs);
        add_policy_flags(*each, policy);
        each->footer("In an output's name, %p becomes cleat's process id, and - is the standard output.");
    }
    CLI::App& explain_app = *app.add_subcommand("explain", "Describe a rule, or list them all");
    add_optional(explain_app, "RULE", rule, "Such as missing-flush")->option_text(" ");
    const CLI::App& doctor_app =
        *app.add_subcommand("doctor", "Show drivers and devices, and test the checker");
    const CLI::App& render_app = *app.add_subcommand("render-journal")->group("");
    const CLI::App& devices_app = *app.add_subcommand("probe-devices")->group("");
    const CLI::App& fault_app = *app.add_subcommand("probe-fault")->group("");

    char** const end = argv + argc;
    const bool runs_program = argc > 1 && (argv[1] == check_app.get_name() || argv[1] == mend_app.get_name());
    char** const separator = runs_program ? std::find(argv, end, std::string_view("--")) : end;
    try {
        app.parse(static_cast<int>(separator - argv), argv);
    } catch (const CLI::Success& help_or_version) {
        std::ostringstream text;
        app.exit(help_or_version, text);
        print(text.str());
        return 0;
    } catch (const CLI::ParseError& failure) {
        throw Failure(fmt::format("{}; see `cleat --help`", failure.what()));
    }

    if (check_app) {
        check_options.command = program_words(check_app, separator, end);
        return check(check_options, policy, outputs);
    }
    if (mend_app) {
        mend_options.command = program_words(mend_app, separator, end);
        return mend(mend_options, policy, outputs);
    }
    if (report_app) return merge_reports(files, policy, outputs);
    if (snapshot_app) return snapshot(pid, policy, outputs);
    if (explain_app) return explain(rule);
    if (doctor_app) return doctor();
    if (render_app) return render_journal();
    if (devices_app) return probe_devices();
    if (fault_app) return probe_fault();
    throw Failure("no command given; try `cleat check -- PROGRAM` or `cleat --help`");
}

}  // namespace
}  // namespace cleat::cli

int main(int argc, char** argv) {
    using namespace cleat::cli;
    try {
        return run_command_line(argc, argv);
    } catch (const Failure& failure) {
        print_failure(failure.what());
        return failure.status;
    } catch (const std::exception& failure) {
        print_failure(failure.what());
        return status_own_failure;
    }
}
