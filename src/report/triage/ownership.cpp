#include "report/triage/ownership.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <filesystem>
#include <map>
#include <set>

#include "report/symbols/origin.hpp"

namespace cleat::report {
namespace {

bool fits(const std::string& pattern, const std::string& text) {
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

/// The length of the shortest start of the path, a directory or all of it, that ends in the pattern; or 0.
std::size_t reach_in(const std::string& path, const std::string& pattern) {
    for (std::size_t end = 0; end < path.size();) {
        end = std::min(path.find('/', end + 1), path.size());
        const std::string start = path.substr(0, end);
        if (fits(pattern, start) || (!pattern.starts_with('/') && fits("*/" + pattern, start))) return end;
    }
    return 0;
}

template <class Visit>
void for_each_site(Report& report, const Visit& visit) {
    for (Finding& finding : report.findings) std::ranges::for_each(finding.sites, visit);
    for (Process& process : report.processes) {
        for (Wait& wait : process.waits) {
            visit(wait.in);
            if (wait.awaited) visit(*wait.awaited);
        }
        if (process.recording) std::ranges::for_each(process.recording->sites, visit);
    }
    if (report.profile) for_each_site(*report.profile, visit);
}

}  // namespace

Ownership::Pattern Ownership::parse(const std::string& given, bool is_own) {
    namespace fs = std::filesystem;
    if (given.empty())
        throw std::runtime_error(fmt::format("{} needs a path or a module", is_own ? "--own" : "--not-own"));
    const auto trimmed = [](const fs::path& path) {
        const std::string text = path.lexically_normal();
        return text == "/" ? "/*" : text.substr(0, text.find_last_not_of('/') + 1);
    };
    Pattern pattern{is_own, given, {trimmed(given)}};
    std::error_code error;
    if (const fs::path real = fs::canonical(given, error); !error)
        pattern.forms.insert(pattern.forms.end(), {trimmed(real), trimmed(fs::absolute(given, error))});
    return pattern;
}

Ownership::Ownership(const std::vector<std::string>& own, const std::vector<std::string>& not_own) {
    for (const std::string& given : own) patterns_.push_back(parse(given, true));
    for (const std::string& given : not_own) patterns_.push_back(parse(given, false));
}

Ownership::Match Ownership::match(const Pattern& pattern, const Frame& frame) {
    // Bindings and the standard library are compiled into the user's modules, and may be copied into the
    // user's directories. They are the user's only if their own file is named.
    const Origin origin = origin_of(frame, "/");
    const Origin by_name = origin_of({.function = frame.function, .module = frame.module}, "/");
    const bool is_borrowed = origin == Origin::bindings || by_name != Origin::user;
    const std::string& module = frame.module_path.empty() ? frame.module : frame.module_path;

    std::size_t reach = 0;
    for (const std::string& form : pattern.forms) {
        const std::size_t in_file = reach_in(frame.file, form);
        // The source says more than the module that it is in.
        if (in_file > 0 && (!pattern.is_own || !is_borrowed || in_file == frame.file.size()))
            reach = std::max(reach, module.size() + in_file);
        if (!pattern.is_own || origin == Origin::user)
            reach = std::max({reach, reach_in(module, form), reach_in(module, form + ".[0-9]*")});
    }
    return {reach > 0 ? &pattern : nullptr, reach};
}

std::vector<std::string> Ownership::apply(Report& report) const {
    if (patterns_.empty()) return {};
    std::set<const Pattern*> used;
    const auto best_for = [&](const Frame& frame) {
        Match best;
        for (const Pattern& pattern : patterns_) {
            const Match next = match(pattern, frame);
            if (next.pattern) used.insert(next.pattern);
            if (next.pattern && next.reach >= best.reach) best = next;
        }
        return best.pattern;
    };
    std::map<std::array<std::string, 3>, const Pattern*> known;

    for_each_site(report, [&](Site& site) {
        std::vector<Frame*> unmatched;
        bool has_claimed_frame = false;
        for (Frame& frame : site.stack) {
            const auto [entry, is_new] =
                known.try_emplace({frame.file, frame.function, frame.module_path + frame.module});
            if (is_new) entry->second = best_for(frame);
            if (!entry->second) {
                unmatched.push_back(&frame);
                continue;
            }
            frame.own = entry->second->is_own;
            has_claimed_frame |= frame.own;
        }
        // Installed code counts as the user's only where the stack has no other.
        for (Frame* frame : unmatched) {
            if (has_claimed_frame && origin_of(*frame, frame->module_path) == Origin::installed)
                frame->own = false;
        }
    });

    std::vector<std::string> unused;
    for (const Pattern& pattern : patterns_) {
        if (!used.contains(&pattern))
            unused.push_back((pattern.is_own ? "--own " : "--not-own ") + pattern.given);
    }
    return unused;
}

}  // namespace cleat::report
