#include "cli/run/ended_processes.hpp"

#include <fmt/format.h>

#include <utility>

#include "report/triage/merge.hpp"

namespace cleat::cli {
namespace {

constexpr std::size_t most_listed = 1000;
constexpr std::size_t most_unmerged = 256;

void unlist(report::Report& report) {
    report.processes.clear();
    report.unlisted_processes = 1;
    for (std::vector<report::Finding>* list : {&report.findings, &report.repairs}) {
        for (report::Finding& finding : *list) {
            finding.pids.clear();
            finding.unlisted_processes = 1;
        }
    }
}

}  // namespace

bool EndedProcesses::is_worth_listing(const report::Report& report) {
    bool has_news = false;
    for (const report::Finding& finding : report.findings)
        has_news |= identities_.insert(report::identity(finding)).second;
    for (const report::Finding& repair : report.repairs)
        has_news |= identities_.insert("repaired " + report::identity(repair)).second;
    const report::Process& process = report.processes.front();
    const std::string ending =
        fmt::format("{} {} {} {} {}", static_cast<int>(process.end), process.lost_records > 0,
                    process.damaged, process.unchecked, fmt::join(process.unknown_extensions, " "));
    return ++listed_[ending] <= most_listed || has_news;
}

void EndedProcesses::add(report::Report report) {
    const int pid = report.processes.front().pid;
    if (!is_worth_listing(report)) unlist(report);
    recent_.emplace(pid, std::move(report));
    if (recent_.size() == most_unmerged) earlier_ = std::move(*this).merged_with({});
}

report::Report EndedProcesses::merged_with(std::vector<report::Report> others) const& {
    EndedProcesses copy;
    copy.earlier_ = earlier_;
    copy.recent_ = recent_;
    return std::move(copy).merged_with(std::move(others));
}

report::Report EndedProcesses::merged_with(std::vector<report::Report> others) && {
    for (report::Report& other : others) recent_.emplace(other.processes.front().pid, std::move(other));
    std::vector<report::Report> reports;
    reports.reserve(recent_.size() + 1);
    reports.push_back(std::exchange(earlier_, {}));
    for (auto& [pid, report] : recent_) reports.push_back(std::move(report));
    recent_.clear();
    return report::merge(std::move(reports));
}

}  // namespace cleat::cli
