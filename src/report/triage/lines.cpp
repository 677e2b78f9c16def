#include "report/triage/lines.hpp"

#include <fmt/format.h>

#include <set>
#include <span>
#include <unordered_map>

#include "report/triage/merge.hpp"

namespace cleat::report {

std::string line_of(const Site& site) {
    const Frame* frame = site.headline();
    if (!frame) return site.call;
    // The lines of kernels that are in no file have only their text to tell them apart.
    if (frame->line > 0)
        return fmt::format("{}\n{}:{}\n{}", site.call, frame->file, frame->line, frame->source);
    return fmt::format("{}\n{}+{}", site.call, frame->module, frame->offset);
}

std::vector<FaultyLine> faulty_lines(const Report& report) {
    std::set<std::string> growing;
    for (const Finding& finding : report.findings) {
        if (finding.rule == "growth" && !finding.known && !finding.sites.empty())
            growing.insert(identity(finding.sites.front()));
    }

    std::vector<FaultyLine> lines;
    std::unordered_map<std::string, std::size_t> places;
    for (const Finding& finding : report.findings) {
        if (finding.known) continue;
        if (finding.sites.empty() || finding.sites.front().stack.empty()) {
            lines.push_back({&finding});
            continue;
        }
        const Site& site = finding.sites.front();
        // The guess at a leak in a program that ended early says less about the same objects.
        const bool is_guess = finding.facts && finding.facts->fault == protocol::Fault::leak_growing;
        if (is_guess && growing.contains(identity(site))) continue;

        const std::string key =
            fmt::format("{}\n{}\n{}\n{}\n{}", finding.kind, severity_name(finding.severity), finding.code,
                        line_of(site), finding.detail);
        const auto [place, is_new] = places.try_emplace(key, lines.size());
        if (is_new) lines.emplace_back();
        lines[place->second].push_back(&finding);
    }
    return lines;
}

Finding sum_of(const FaultyLine& line) {
    Finding sum = *line.front();
    const auto has_other_subject = [&](const Finding* finding) { return finding->subject != sum.subject; };
    const bool counts_objects = sum.message.starts_with(fmt::format("{} {}", sum.count, sum.subject));
    if (sum.facts && counts_objects && std::ranges::any_of(line, has_other_subject))
        sum.facts->subject = "object";
    for (const Finding* more : std::span(line).subspan(1)) add_occurrences(sum, *more);
    std::set<int> seen;
    std::erase_if(sum.pids, [&](int pid) { return !seen.insert(pid).second; });
    sum.unlisted_processes = std::ranges::max(line, {}, &Finding::unlisted_processes)->unlisted_processes;
    return sum;
}

}  // namespace cleat::report
