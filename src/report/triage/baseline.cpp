#include "report/triage/baseline.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <cctype>
#include <map>

namespace cleat::report {
namespace {

// White space changes with formatting, and bytes that are not UTF-8 do not survive being saved.
std::string visible_ascii(std::string text) {
    std::erase_if(text, [](unsigned char byte) { return !std::isgraph(byte); });
    return text;
}

std::string lasting_place(const Frame& frame) {
    const std::string& file = frame.file.empty() ? frame.module : frame.file;
    return fmt::format("{}|{}|{}|", file.substr(file.rfind('/') + 1), frame.function, frame.source);
}

std::string key_by_headline(const Finding& finding) {
    std::string key =
        fmt::format("{}|{}|{}|", finding.rule, severity_name(finding.severity), finding.subject);
    if (!finding.sites.empty()) {
        const Site& site = finding.sites.front();
        key += site.call + '|' + (site.stack.empty() ? "" : lasting_place(*site.headline()));
    }
    return visible_ascii(key);
}

std::string key_by_stacks(const Finding& finding) {
    std::string key = key_by_headline(finding);
    for (const Site& site : finding.sites) {
        for (const Frame& frame : site.stack) {
            if (frame.own) key += lasting_place(frame);
        }
    }
    return visible_ascii(key);
}

}  // namespace

std::string fingerprint(const Finding& finding) {
    const std::string key = key_by_headline(finding);
    return fmt::format("{:016x}", XXH64(key.data(), key.size(), 0));
}

void mark_known(Report& report, const Report& baseline) {
    std::vector<const Finding*> unmatched;
    unmatched.reserve(baseline.findings.size());
    for (const Finding& old : baseline.findings) unmatched.push_back(&old);

    // Whole stacks first, so that when a faulty helper gets one more caller, that caller is the new one.
    for (const auto key_of : {key_by_stacks, key_by_headline}) {
        std::multimap<std::string, const Finding*> candidates;
        for (const Finding* old : unmatched) candidates.emplace(key_of(*old), old);
        for (Finding& finding : report.findings) {
            if (!finding.known) finding.known = !candidates.extract(key_of(finding)).empty();
        }
        unmatched.clear();
        for (const auto& [key, old] : candidates) unmatched.push_back(old);
    }
}

}  // namespace cleat::report
