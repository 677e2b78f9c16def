#include "report/wording/callers.hpp"

#include <fmt/format.h>

#include "report/wording/summary.hpp"

namespace cleat::report {
namespace {

constexpr std::size_t most_call_paths = 32;
constexpr std::size_t longest_call_path = 16;
constexpr std::size_t callers_after_parting = 2;

struct CallPath {
    std::vector<std::string> callers;
    FaultyLine findings;
};

std::string share_of(const Finding& part, const Finding& first) {
    if (is_counted_in_message(part)) {
        const std::string rate = part.rate ? ", rising by " + format_rate(part.rate) : "";
        return counted(part.count, part.subject, part.subject + 's') + rate;
    }
    const std::string times = counted(part.count, "time", "times");
    return part.message == first.message ? times : fmt::format("{}, {}", times, part.message);
}

/// The paths have their first `shared` callers in common.
void add_branches(std::vector<CallerInTree>& tree, std::vector<CallPath> paths, std::size_t shared,
                  std::size_t depth, const Finding& first) {
    const auto next_caller = [&](const CallPath& path) {
        return shared < path.callers.size() ? path.callers[shared] : "";
    };
    for (const std::size_t all = paths.size(); !paths.empty();) {
        const std::string caller = next_caller(paths.front());
        std::vector<CallPath> branch;
        std::erase_if(paths, [&](const CallPath& path) {
            const bool belongs = next_caller(path) == caller && (!caller.empty() || branch.empty());
            if (belongs) branch.push_back(path);
            return belongs;
        });
        if (branch.size() > 1) {
            tree.push_back({depth, caller});
            add_branches(tree, branch, shared + 1, branch.size() == all ? depth : depth + 1, first);
            continue;
        }
        const auto& [callers, findings] = branch.front();
        const std::string share = all > 1 ? share_of(sum_of(findings), first) : "";
        if (!caller.empty() || !share.empty())
            tree.push_back({depth,
                            fmt::format("{}{}{}", caller, caller.empty() || share.empty() ? "" : ": ", share),
                            !share.empty()});
        for (std::size_t next = shared + 1; next < callers.size() && next <= shared + callers_after_parting;
             ++next)
            tree.push_back({all > 1 ? depth + 1 : depth, callers[next]});
    }
}

}  // namespace

std::vector<std::string> describe_callers(const Site& site, std::size_t most, std::string_view directory) {
    std::vector<const Frame*> callers;
    for (const Frame* frame = site.headline(); frame != &site.stack.back() && frame->function != "main";) {
        ++frame;
        if (frame->own) callers.push_back(frame);
    }
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < std::min(callers.size(), most); ++i) {
        const bool cut = i + 1 == most && callers.size() > most;
        const std::string more = cut ? fmt::format(", and {} more", callers.size() - most) : "";
        const bool is_macro = site.is_in_kernel() && callers[i]->function.empty();
        lines.push_back((is_macro ? "through the macro at " : "called from ") +
                        describe_place(*callers[i], directory) + more);
    }
    return lines;
}

std::vector<CallerInTree> tree_of_callers(const FaultyLine& line, std::string_view directory) {
    std::vector<CallPath> paths;
    std::size_t left_out = 0;
    for (const Finding* finding : line) {
        std::vector<std::string> callers =
            describe_callers(finding->sites.front(), longest_call_path, directory);
        const auto known = std::ranges::find_if(paths, [&](const CallPath& path) {
            return path.callers == callers && path.findings.front()->subject == finding->subject;
        });
        if (known != paths.end()) {
            known->findings.push_back(finding);
        } else if (paths.size() < most_call_paths) {
            paths.push_back({std::move(callers), {finding}});
        } else {
            ++left_out;
        }
    }
    std::vector<CallerInTree> tree;
    add_branches(tree, std::move(paths), 0, 0, *line.front());
    if (left_out > 0) tree.push_back({0, fmt::format("and {} more; --json has all", left_out), true});
    return tree;
}

bool is_counted_in_message(const Finding& finding) {
    return finding.message.starts_with(fmt::format("{} ", finding.count));
}

}  // namespace cleat::report
