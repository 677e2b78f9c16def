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
        for_each_unfinished([&](const Position& last, const Draft& draft) {
            if (std::ranges::none_of(repairs_,
                                     [&](const Repair& one) { return one.last.at.same_as(last.at); }))
                findings_.report(draft);
        });
    }

    // What follows is for `cleat mend`, which finishes the work before any exit handler can tear a driver
    // down.

    void on(const Leaving& e) {
        if (!options_.mends(Fault::unfinished_at_exit)) return;
        if (!std::exchange(is_leaving_, true)) {
            for_each_unfinished(
                [&](const Position& last, const Draft& draft) { repairs_.push_back({last, draft}); });
        }
        for (const Ref<Queue>& queue : model_.queues) {
            const Position tail = queue->order.tail();
            if (!queue->order.idle() && !queue->has_finished(tail.at) && !tail.blocked() && !tail.aborted())
                e.caller.plan.more().finish.emplace_back(queue.get());
        }
    }

    void on(const Left& /*event*/) {
        std::erase_if(repairs_, [&](const Repair& repair) { return !model_.has_finished(repair.last.at); });
        for (Repair& repair : repairs_) repair.finding = findings_.report_repair(repair.draft);
    }

    /// The program's own exit handlers may yet wait.
    void on(const WaitBegins& e) {
        for (Repair& repair : repairs_) {
            const auto covers = [&](const Position& target) { return target.follows(repair.last.at); };
            if (std::ranges::any_of(e.wait.targets, covers)) repair.finding.withdraw();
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

    struct Repair {
        Position last;
        Draft draft;
        RetractableFinding finding;
    };

    template <class Visit>
    void for_each_unfinished(Visit visit) const {
        const auto visit_chain = [&](const Ref<Chain>& chain) {
            const Draft draft = describe(chain);
            if (!draft.parts.empty())
                visit(Position{{chain, chain->notes.of<RecentWork>().back().command}}, draft);
        };
        for (const Ref<Queue>& queue : model_.queues) {
            const Position tail = queue->order.tail();
            if (tail.blocked() || tail.aborted()) continue;
            visit_chain(tail.at.chain);
            for (const Ref<Chain>& chain : queue->order.chains()) visit_chain(chain);
        }
    }

    Draft describe(const Ref<Chain>& chain) const {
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
        return draft;
    }

    std::vector<Repair> repairs_;
    bool is_leaving_ = false;
};

}  // namespace cleat::rules
