#include "cli/commands/policy.hpp"

#include <iterator>

#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "protocol/options.hpp"
#include "report/formats/json/baseline_json.hpp"
#include "report/formats/json/json.hpp"
#include "report/triage/baseline.hpp"
#include "report/wording/rules.hpp"

namespace cleat::cli {

Policy::Policy(PolicyOptions options)
    : options_(std::move(options)), ownership_(options_.own_code, options_.other_code) {
    for (const std::string& name : options_.disabled_rules) {
        if (protocol::faults_named(name).none()) report::rule_named(name);
    }
    for (const std::string& file : options_.suppression_files) {
        std::ranges::move(report::parse_suppressions(read_file(file), file),
                          std::back_inserter(suppressions_));
    }
    if (const auto& file = options_.baseline_file) {
        const std::string text = read_file(*file);
        baseline_ = report::parse_small_baseline(text, *file);
        // A whole report has every frame, so its headlines can follow today's patterns.
        if (!baseline_) ownership_.apply(baseline_.emplace(report::parse_report(text, *file)));
        // Release 0.1 did not say how closely it looked.
        if (std::ranges::any_of(baseline_->runs, &std::string::empty, &report::Run::id))
            report::note_closer_looks(*baseline_, {report::full_kernels_option, report::guard_host_option});
    }
}

bool Policy::disables(std::string_view rule) const {
    return std::ranges::find(options_.disabled_rules, rule) != options_.disabled_rules.end();
}

protocol::FaultSet Policy::disabled_faults() const {
    protocol::FaultSet faults;
    for (const std::string& name : options_.disabled_rules) faults |= protocol::faults_named(name);
    return faults;
}

protocol::FaultSet Policy::failing_faults() const {
    protocol::FaultSet faults;
    for (unsigned code = 0; code < protocol::fault_count; ++code) {
        const report::Wording wording = report::word({.fault = static_cast<protocol::Fault>(code)});
        faults[code] = wording.severity >= options_.fail_on;
    }
    return faults & ~disabled_faults();
}

std::vector<report::Finding> Policy::filter(report::Report& report) const {
    std::vector<std::string> unused = ownership_.apply(report);
    if (!report.findings.empty()) report.unused_patterns = std::move(unused);
    for (const report::Suppression& suppression : suppressions_) {
        const auto is_matched = [&](const report::Finding& finding) { return suppression.matches(finding); };
        if (!disables(suppression.rule) && std::ranges::none_of(report.findings, is_matched) &&
            std::ranges::none_of(report.repairs, is_matched)) {
            report.unused_suppressions.push_back(suppression.origin);
        }
    }
    std::vector<report::Finding> dropped;
    for (std::vector<report::Finding>* list : {&report.findings, &report.repairs}) {
        for (report::Finding& finding : std::exchange(*list, {})) {
            const bool is_disabled = disables(finding.rule) || disables(finding.kind);
            const bool is_suppressed =
                !is_disabled && std::ranges::any_of(suppressions_, [&](auto& suppression) {
                    return suppression.matches(finding);
                });
            if (is_suppressed) ++report.suppressed;
            (is_disabled || is_suppressed ? dropped : *list).push_back(std::move(finding));
        }
    }
    return dropped;
}

report::Unjudged Policy::apply(report::Report& report) const {
    report::Report dropped{.findings = filter(report)};
    dropped.findings.insert(dropped.findings.end(), report.repairs.begin(), report.repairs.end());
    if (!baseline_) return {};
    report::Unjudged unjudged{.kernel_ran = baseline_->kernel_ran == true};
    report::Report missing;
    for (const report::Finding* entry : report::mark_known(report, *baseline_)) {
        if (disables(entry->rule) || disables(entry->kind) ||
            !report::could_have_found(report, *baseline_, *entry)) {
            unjudged.entries.push_back(entry);
        } else {
            missing.findings.push_back(*entry);
        }
    }
    // What is now suppressed or repaired is still there.
    for (const report::Finding* entry : report::mark_known(dropped, missing)) report.fixed.push_back(*entry);
    return unjudged;
}

int Policy::status(const report::Report& report) const {
    const bool found = std::ranges::any_of(report.findings, [&](const report::Finding& finding) {
        return !finding.known && finding.severity >= options_.fail_on;
    });
    const bool lacks_kernels = report.calls == 0 || report.kernel_ran == false;
    const bool fails =
        found || (options_.require_calls && report.calls == 0) || (options_.require_kernels && lacks_kernels);
    if (fails && options_.error_exitcode != 0) return options_.error_exitcode;
    return std::ranges::any_of(report.processes, &report::Process::may_lack_findings) ? status_own_failure
                                                                                      : 0;
}

}  // namespace cleat::cli
