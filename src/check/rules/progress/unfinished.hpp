#pragma once

#include <ranges>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// unfinished-at-exit.
class Unfinished : public Rule {
public:
    using Rule::Rule;

    void on(const Placed& e) {
        const Command& command = e.command;
        if (!command.is_work()) return;
        const Point& point = command.position.at;
        auto& recent = point.chain->notes.of<RecentWork>();
        if (!recent.empty() && recent.back().command.site == point.command.site) {
            recent.back().command = point.command;
            return;
        }
        const auto same_site =
            std::ranges::find(recent, point.command.site, [](const Work& work) { return work.command.site; });
        if (same_site != recent.end()) {
            recent.erase(same_site);
        } else if (recent.size() == most_recent_sites) {
            recent.erase(recent.begin());
        }
        const bool writes_host = std::ranges::any_of(
            command.accesses, [](const Access& access) { return !access.object && writes(access.mode); });
        recent.push_back({point.command, writes_host});
    }

    /// The latest repeat is the one to name.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

    void on(const Exiting& /*event*/) {
        for (const Ref<Queue>& queue : model_.queues) {
            const Position tail = queue->order.tail();
            if (tail.blocked() || tail.aborted()) continue;
            report_chain(tail.at.chain);
            for (const Ref<Chain>& chain : queue->order.chains()) report_chain(chain);
        }
    }

private:
    static constexpr std::size_t most_recent_sites = 8;

    struct Work {
        Mark command;
        bool writes_host = false;
    };
    /// Of a chain: the last command of each recent site, oldest first.
    using RecentWork = SmallVector<Work, 1>;

    void report_chain(const Ref<Chain>& chain) {
        const auto& recent = chain->notes.of<RecentWork>();
        Draft draft{Fault::unfinished_at_exit, {}, "a command"};
        bool found_read = false;
        for (const auto& work : std::views::reverse(recent)) {
            const Point point{chain, work.command};
            if (point.seen_complete() || findings_.explains_unfinished(point)) break;
            draft.parts.push_back(findings_.command(Role::enqueued, point));
            // One that writes to the host's memory is the most dangerous, so it leads.
            if (work.writes_host && !std::exchange(found_read, true)) {
                std::rotate(draft.parts.begin(), draft.parts.end() - 1, draft.parts.end());
                draft.subject = "a transfer into its memory";
            }
        }
        if (!draft.parts.empty()) findings_.report(draft);
    }
};

}  // namespace cleat::rules
