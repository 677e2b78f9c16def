#include "report/triage/merge.hpp"

#include <fmt/format.h>

#include <iterator>
#include <list>
#include <tuple>
#include <unordered_map>

namespace cleat::report {
namespace {

std::string message_for(const Finding& finding, std::uint64_t count, std::uint64_t bytes) {
    if (!finding.facts) return finding.message;
    Facts facts = *finding.facts;
    facts.count = count;
    facts.bytes = bytes;
    return word(facts).message;
}

// Addresses and ranges differ between processes. The name of an error code stays, and tells faults apart.
std::string without_numbers(std::string text) {
    for (std::size_t at = 0; (at = text.find("0x", at)) != std::string::npos;) {
        text.erase(at, text.find_first_not_of("0123456789abcdef", at + 2) - at);
    }
    std::erase_if(text, [](char character) { return character >= '0' && character <= '9'; });
    return text;
}

void add_occurrences(Finding& total, const Finding& more) {
    total.count += more.count;
    total.bytes += more.bytes;
    total.message = message_for(total, total.count, total.bytes);
    if (total.detail.empty()) total.detail = more.detail;
    for (const int pid : more.pids) {
        if (std::ranges::find(total.pids, pid) == total.pids.end()) total.pids.push_back(pid);
    }
}

// Greater is more urgent. Other faults come before leaks, which they often cause, and stay in the order
// in which they happened.
auto urgency(const Finding& finding) {
    const bool leak = finding.rule == "leak";
    const bool event_or_memory = finding.bytes > 0 || finding.subject.ends_with("event");
    return std::tuple(finding.severity, !leak, leak && event_or_memory, leak ? finding.count : 0,
                      leak ? finding.bytes : 0);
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
    std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", finding.rule, severity_name(finding.severity),
                                  finding.subject, without_numbers(message_for(finding, 1, 0)), finding.note);
    for (const Site& site : finding.sites) key += fmt::format("\n{} {}", site.role, identity(site));
    return key;
}

Report merge(std::vector<Report> reports) {
    Report total;
    std::unordered_map<std::string, std::size_t> places;
    for (Report& report : reports) {
        total.calls += report.calls;
        total.suppressed += report.suppressed;
        std::ranges::move(report.runs, std::back_inserter(total.runs));
        for (Finding& finding : report.findings) finding.process += total.processes.size();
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
    rank(total.findings);
    return total;
}

// Fault codes are private to one build, so files don't hold them. A message with a number of its own is
// not recovered; it has no count to bring up to date either.
std::optional<Facts> recover_facts(const Finding& finding) {
    Facts facts{.count = finding.count, .bytes = finding.bytes, .subject = finding.subject};
    if (!finding.sites.empty()) facts.call = finding.sites.front().call;
    for (std::uint16_t code = 0;; ++code) {
        facts.fault = static_cast<protocol::Fault>(code);
        const Wording wording = word(facts);
        if (wording.rule == "unknown") return std::nullopt;
        if (wording.rule == finding.rule && wording.message == finding.message) return facts;
    }
}

}  // namespace cleat::report
