#include "cli/commands/policy.hpp"

#include <iterator>

#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "protocol/options.hpp"
#include "report/formats/json/json.hpp"
#include "report/triage/baseline.hpp"
#include "report/wording/rules.hpp"

namespace cleat::cli {

Policy::Policy(PolicyOptions options) : options_(std::move(options)) {
    for (const std::string& name : options_.disabled_rules) {
        if (protocol::faults_named(name).none()) report::rule_named(name);
    }
    for (const std::string& file : options_.suppression_files) {
        std::ranges::move(report::parse_suppressions(read_file(file), file),
                          std::back_inserter(suppressions_));
    }
    if (const auto& file = options_.baseline_file) baseline_ = report::parse_report(read_file(*file), *file);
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

std::vector<const report::Finding*> Policy::apply(report::Report& report) const {
    for (const report::Suppression& suppression : suppressions_) {
        const auto is_matched = [&](const report::Finding& finding) { return suppression.matches(finding); };
        if (!disables(suppression.rule) && std::ranges::none_of(report.findings, is_matched) &&
            std::ranges::none_of(report.repairs, is_matched)) {
            report.unused_suppressions.push_back(suppression.origin);
        }
    }
    for (std::vector<report::Finding>* list : {&report.findings, &report.repairs}) {
        std::erase_if(*list, [&](const report::Finding& finding) {
            return disables(finding.rule) || disables(finding.kind);
        });
        report.suppressed += std::erase_if(*list, [&](const report::Finding& finding) {
            return std::ranges::any_of(suppressions_,
                                       [&](auto& suppression) { return suppression.matches(finding); });
        });
    }
    if (!baseline_) return {};
    return report::mark_known(report, *baseline_);
}

int Policy::status(const report::Report& report) const {
    const bool found = std::ranges::any_of(report.findings, [&](const report::Finding& finding) {
        return !finding.known && finding.severity >= options_.fail_on;
    });
    const bool fails = found || (options_.require_calls && report.calls == 0);
    if (fails && options_.error_exitcode != 0) return options_.error_exitcode;
    return std::ranges::any_of(report.processes, &report::Process::may_lack_findings) ? status_own_failure
                                                                                      : 0;
}

}  // namespace cleat::cli
