#include "check/rules/unfinished.hpp"

#include <algorithm>

namespace cleat::rules {
namespace {

constexpr std::size_t most_recent_sites = 8;

void report_chain(const Ref<Chain>& chain, Findings& findings) {
    Draft draft{Fault::unfinished_at_exit, {}, "a command"};
    bool found_read = false;
    for (auto work = chain->recent_work.rbegin(); work != chain->recent_work.rend(); ++work) {
        const Point point{chain, work->command};
        if (point.seen_complete()) break;
        draft.parts.push_back(findings.command(Role::enqueued, point));
        // One that writes to the host's memory is the most dangerous, so it leads.
        if (work->writes_host && !std::exchange(found_read, true)) {
            std::rotate(draft.parts.begin(), draft.parts.end() - 1, draft.parts.end());
            draft.subject = "a transfer into its memory";
        }
    }
    if (!draft.parts.empty()) findings.report(draft);
}

}  // namespace

void remember_work(const Command& command) {
    if (!command.is_work()) return;
    const Point& point = command.position.at;
    auto& recent = point.chain->recent_work;
    if (!recent.empty() && recent.back().command.site == point.command.site) {
        recent.back().command = point.command;
        return;
    }
    const auto same_site = std::ranges::find(recent, point.command.site,
                                             [](const Chain::Work& work) { return work.command.site; });
    if (same_site != recent.end()) {
        recent.erase(same_site);
    } else if (recent.size() == most_recent_sites) {
        recent.erase(recent.begin());
    }
    const bool writes_host = std::ranges::any_of(
        command.accesses, [](const Access& access) { return !access.object && writes(access.mode); });
    recent.push_back({point.command, writes_host});
}

void report_unfinished(const Model& model, Findings& findings) {
    for (const Ref<Queue>& queue : model.queues) {
        const Position tail = queue->order.tail();
        if (tail.blocked() || tail.aborted()) continue;
        report_chain(tail.at.chain, findings);
        for (const Ref<Chain>& chain : queue->order.chains()) report_chain(chain, findings);
    }
}

}  // namespace cleat::rules
