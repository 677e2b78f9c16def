#include "report/triage/merge.hpp"

#include <fmt/format.h>

#include <iterator>
#include <list>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "report/profile/sums.hpp"

namespace cleat::report {
namespace {

void drop_repeats(std::vector<int>& pids) {
    std::unordered_set<int> seen;
    std::erase_if(pids, [&](int pid) { return !seen.insert(pid).second; });
}

// Greater is more urgent. What made the program give up comes first. Other faults come before leaks, which
// they often cause, and stay in the order in which they happened.
auto urgency(const Finding& finding) {
    const bool leak = finding.rule == "leak" || finding.rule == "growth";
    const bool event_or_memory = finding.bytes > 0 || finding.subject.ends_with("event");
    return std::tuple(finding.kind == "failed-call.likely-cause", finding.severity, !leak,
                      leak && event_or_memory, leak ? finding.count : 0, leak ? finding.bytes : 0);
}

void rank(std::vector<Finding>& findings) {
    // A list sorts stably; clang rejects libstdc++ 12's stable_sort as deprecated.
    std::list<Finding> ranked(std::move_iterator(findings.begin()), std::move_iterator(findings.end()));
    ranked.sort([](const Finding& a, const Finding& b) { return urgency(a) > urgency(b); });
    std::ranges::move(ranked, findings.begin());
}

}  // namespace

std::string identity(const Site& site) {
    std::string key = site.call;
    for (const Frame& frame : site.stack) {
        const bool by_offset = frame.line == 0 && !frame.module.empty();
        // Jobs check out the same sources into different directories.
        const std::string file_name = frame.file.substr(frame.file.rfind('/') + 1);
        key += fmt::format("\n{} {}:{} {}+{}", frame.function, file_name, frame.line, frame.module,
                           by_offset ? frame.offset : 0);
    }
    return key;
}

std::string identity(const Finding& finding) {
    std::string key = fmt::format("{}\n{}\n{}", finding.kind, finding.subject, finding.code);
    for (const Site& site : finding.sites) key += fmt::format("\n{} {}", site.role, identity(site));
    return key;
}

void add_occurrences(Finding& total, const Finding& more) {
    // An exact finding says more than a guess at the same fault.
    if (more.severity > total.severity) {
        total.severity = more.severity;
        total.message = more.message;
        total.note = more.note;
        total.fix = more.fix;
        total.facts = more.facts;
    }
    if (total.found_with.empty()) total.found_with = more.found_with;
    total.count += more.count;
    total.bytes += more.bytes;
    total.rate += more.rate;
    total.unlisted_processes += more.unlisted_processes;
    if (total.facts) {
        total.facts->count = total.count;
        total.facts->bytes = total.bytes;
        total.facts->rate = total.rate;
        total.message = word(*total.facts).message;
    }
    if (total.detail.empty()) total.detail = more.detail;
    total.pids.insert(total.pids.end(), more.pids.begin(), more.pids.end());
}

void drop_earlier_snapshots(std::vector<Report>& reports) {
    const auto is_outdated = [&](std::size_t place) {
        const Report& snapshot = reports[place];
        if (snapshot.runs.size() != 1 || !snapshot.is_snapshot() || snapshot.runs[0].id.empty()) return false;
        for (std::size_t other = 0; other < reports.size(); ++other) {
            const Report& report = reports[other];
            const auto run = std::ranges::find(report.runs, snapshot.runs[0].id, &Run::id);
            if (run == report.runs.end()) continue;
            if (run->end != Run::End::running) return true;
            if (report.runs.size() == 1 && std::pair(report.calls, other) > std::pair(snapshot.calls, place))
                return true;
        }
        return false;
    };
    for (std::size_t place = reports.size(); place-- > 0;) {
        if (is_outdated(place)) reports.erase(reports.begin() + static_cast<std::ptrdiff_t>(place));
    }
}

Report merge(std::vector<Report> reports) {
    Report total;
    std::unordered_map<std::string, std::size_t> places;
    std::unordered_map<std::string, std::size_t> repair_places;
    std::map<std::string, KernelTally> kernels;
    for (Report& report : reports) {
        for (const KernelTally& more : report.kernels) {
            KernelTally& sum = kernels[more.name];
            sum = {more.name,
                   sum.launches + more.launches,
                   sum.checked + more.checked,
                   sum.reason.empty() ? more.reason : sum.reason,
                   sum.was_running || more.was_running,
                   sum.partly_traced + more.partly_traced};
        }
        if (report.calls > 0 && total.kernel_ran != true) {
            const bool may_have_run = total.calls > 0 && !total.kernel_ran;
            if (!may_have_run || report.kernel_ran == true) total.kernel_ran = report.kernel_ran;
        }
        if (report.profile)
            add_profile(total.profile ? *total.profile : total.profile.emplace(), *report.profile);
        total.unlisted_processes += report.unlisted_processes;
        total.calls += report.calls;
        total.suppressed += report.suppressed;
        std::ranges::move(report.runs, std::back_inserter(total.runs));
        for (Finding& finding : report.findings) finding.process += total.processes.size();
        for (Finding& repair : report.repairs) {
            repair.process += total.processes.size();
            const auto [place, is_new] = repair_places.try_emplace(identity(repair), total.repairs.size());
            is_new ? total.repairs.push_back(std::move(repair))
                   : add_occurrences(total.repairs[place->second], repair);
        }
        std::ranges::move(report.processes, std::back_inserter(total.processes));
        for (Finding& finding : report.findings) {
            const auto [place, is_new] = places.try_emplace(identity(finding), total.findings.size());
            if (is_new) {
                total.findings.push_back(std::move(finding));
                continue;
            }
            Finding& first = total.findings[place->second];
            if (!total.recording_of(first) && total.recording_of(finding)) std::swap(first, finding);
            add_occurrences(first, finding);
        }
    }
    for (Finding& finding : total.findings) drop_repeats(finding.pids);
    for (Finding& repair : total.repairs) drop_repeats(repair.pids);
    for (auto& [name, sum] : kernels) total.kernels.push_back(std::move(sum));
    rank(total.findings);
    return total;
}

}  // namespace cleat::report
