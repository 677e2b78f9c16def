#include "report/triage/baseline.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <cctype>
#include <map>
#include <set>

#include "report/triage/merge.hpp"

namespace cleat::report {
namespace {

// White space changes with formatting, and bytes that are not UTF-8 do not survive being saved.
std::string visible_ascii(std::string text) {
    std::erase_if(text, [](unsigned char byte) { return !std::isgraph(byte); });
    return text;
}

std::string lasting_place(const Frame& frame) {
    return fmt::format("{}|{}|{}|", lasting_file(frame), frame.function, frame.source);
}

std::string headline_place(const Finding& finding) {
    if (finding.sites.empty()) return "";
    const Site& site = finding.sites.front();
    return site.call + '|' + (site.stack.empty() ? "" : lasting_place(*site.headline()));
}

std::string key_by_headline(const Finding& finding) {
    return visible_ascii(finding.kind + '|' + headline_place(finding));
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

// A small baseline has only the first site.
std::string key_by_callers(const Finding& finding) {
    std::string key = key_by_headline(finding);
    if (finding.sites.empty()) return key;
    for (const Frame* frame : lasting_frames(finding.sites.front())) key += lasting_place(*frame);
    return visible_ascii(key);
}

template <auto key_of>
std::string with_subject(const Finding& finding) {
    return fmt::format("{}|{}|{}", key_of(finding), visible_ascii(finding.subject), finding.code);
}

std::string digest(const std::string& key) {
    return fmt::format("{:016x}", XXH64(key.data(), key.size(), 0));
}

// An entry of a small baseline, which has no count, keeps only the frames that were the user's own then.
bool is_under_other_ownership(const Finding& entry, const Finding& finding) {
    if (entry.count != 0 || entry.kind != finding.kind || entry.sites.empty() || finding.sites.empty())
        return false;
    const Site& old = entry.sites.front();
    const Site& site = finding.sites.front();
    if (old.call != site.call || old.stack.empty()) return false;
    auto wanted = old.stack.begin();
    for (const Frame& frame : site.stack) {
        if (visible_ascii(lasting_place(frame)) != visible_ascii(lasting_place(*wanted))) continue;
        if (++wanted == old.stack.end()) return true;
    }
    return false;
}

void excuse(Finding& finding, const Finding& entry) {
    finding.known = true;
    // That one sample has met it says nothing of the next.
    if (finding.found_with.empty()) finding.found_with = entry.found_with;
}

/// Empty for a rule that never goes by a sample.
std::string closer_look_for(std::string_view rule) {
    for (const char* traced : {"kernel-race", "barrier-divergence", "uninitialized-read", "unsafe-math"}) {
        if (rule == traced) return full_kernels_option;
    }
    for (const char* watched : {"host-race", "host-ptr-stale", "mapped-use", "unsynchronized-poll"}) {
        if (rule == watched) return guard_host_option;
    }
    return "";
}

}  // namespace

std::string lasting_file(const Frame& frame) {
    const std::string& file = frame.file.empty() ? frame.module : frame.file;
    return file.substr(file.rfind('/') + 1);
}

std::vector<const Frame*> lasting_frames(const Site& site) {
    std::vector<const Frame*> frames;
    const Frame* headline = site.headline();
    for (const Frame& frame : site.stack) {
        if (frame.own || &frame == headline) frames.push_back(&frame);
    }
    return frames;
}

std::string fingerprint(const Finding& finding) { return digest(key_by_headline(finding)); }

std::string fingerprint_of_0_1(const Finding& finding) {
    return digest(visible_ascii(fmt::format("{}|{}|{}|{}", finding.rule, severity_name(finding.severity),
                                            finding.subject, headline_place(finding))));
}

std::vector<const Finding*> mark_known(Report& report, const Report& baseline) {
    std::vector<const Finding*> unmatched;
    unmatched.reserve(baseline.findings.size());
    for (const Finding& old : baseline.findings) unmatched.push_back(&old);

    // The closest likeness first, so that when a faulty helper gets one more caller, that caller is the new
    // one.
    for (const auto key_of : std::initializer_list<decltype(&key_by_stacks)>{
             with_subject<key_by_stacks>, with_subject<key_by_callers>, key_by_stacks, key_by_callers,
             key_by_headline}) {
        std::multimap<std::string, const Finding*> candidates;
        for (const Finding* old : unmatched) candidates.emplace(key_of(*old), old);
        for (Finding& finding : report.findings) {
            if (finding.known) continue;
            if (const auto old = candidates.extract(key_of(finding))) excuse(finding, *old.mapped());
        }
        unmatched.clear();
        for (const auto& [key, old] : candidates) unmatched.push_back(old);
    }
    std::ranges::sort(unmatched);
    for (Finding& finding : report.findings) {
        if (finding.known) continue;
        const auto old = std::ranges::find_if(
            unmatched, [&](const Finding* entry) { return is_under_other_ownership(*entry, finding); });
        if (old == unmatched.end()) continue;
        excuse(finding, **old);
        unmatched.erase(old);
    }
    // Release 0.1 listed findings apart that are one by now.
    std::set<std::string> found;
    for (const Finding& finding : report.findings) found.insert(identity(finding));
    std::erase_if(unmatched, [&](const Finding* entry) {
        return entry->count != 0 && found.contains(identity(*entry));
    });
    return unmatched;
}

bool got_through(const Report& report) {
    const auto is_whole = [](const Process& process) {
        return process.end == Process::End::exited && !process.may_lack_findings();
    };
    return report.calls > 0 && std::ranges::all_of(report.processes, is_whole) &&
           std::ranges::all_of(report.runs, [](const Run& run) { return run.status == 0; });
}

void note_closer_looks(Report& report, const std::vector<std::string>& options) {
    for (Finding& finding : report.findings) {
        const std::string option = closer_look_for(finding.rule);
        if (std::ranges::count(options, option) > 0) finding.found_with = option;
    }
}

bool could_have_found(const Report& report, const Report& baseline, const Finding& entry) {
    if (!got_through(report) || (baseline.kernel_ran == true && report.kernel_ran == false)) return false;
    const auto looked_as_closely = [&](const Run& run) {
        return std::ranges::count(run.closer_looks, entry.found_with) > 0;
    };
    if (!entry.found_with.empty() && !std::ranges::all_of(report.runs, looked_as_closely)) return false;
    const auto is_among = [&](std::initializer_list<std::string_view> rules) {
        return std::ranges::find(rules, entry.rule) != rules.end();
    };
    if (report.profile && (entry.rule == "missing-flush" || closer_look_for(entry.rule) == guard_host_option))
        return false;
    const bool is_of_kernel = is_among({"kernel-out-of-bounds", "misaligned-access", "access-flags",
                                        "kernel-race", "barrier-divergence", "uninitialized-read",
                                        "argument-mismatch", "range-mismatch", "unsafe-math"});
    // It goes by what a kernel's source writes, which a profile learns though it checks no launch.
    const bool needs_source = !report.profile && entry.rule == "repeated-upload";
    return !(is_of_kernel || needs_source) ||
           std::ranges::all_of(report.kernels,
                               [](const KernelTally& kernel) { return kernel.checked == kernel.launches; });
}

Report with_entries(Report report, const Unjudged& unjudged) {
    // The next run that launches nothing must not count as having fixed them either.
    if (unjudged.kernel_ran) report.kernel_ran = true;
    for (const Finding* entry : unjudged.entries) {
        Finding& kept = report.findings.emplace_back(*entry);
        kept.known = true;
        // These name things of the run that found it.
        kept.pids.clear();
        kept.process = 0;
        kept.time = none;
        for (Site& site : kept.sites) site.object = site.command = 0;
    }
    return report;
}

}  // namespace cleat::report
