#pragma once

#include "runtime/events/worker_pool.hpp"

#include <algorithm>

namespace cleat::detail {

/// Launches of one kernel over one number of work-items, which tend to take equally long.
struct launch_kind {
    std::uint64_t kernel = 0;
    std::size_t items = 0;

    friend bool operator==(const launch_kind&, const launch_kind&) = default;
};

/// Recognizes a stream of short commands that are being watched. There, a driver event and a wake-up
/// for each cost more than the commands do, so launches share events and completions are left to gather.
class event_batching {
public:
    /// How long the watcher lets completions gather.
    static constexpr std::chrono::microseconds moment{100};

    bool flowing() const { return quick_rounds_ == rounds_to_start; }

    /// The watcher has waited for `elapsed`, and seen `retired` commands end.
    void note_round(std::uint64_t retired, clock::duration elapsed, bool more_are_pending) {
        // A command that is alone in its queue may be one that somebody is waiting for.
        const int change = retired > 1 || more_are_pending ? 1 : -1;
        quick_rounds_ = std::clamp(quick_rounds_ + change, 0, rounds_to_start);
        const clock::duration spare = static_cast<clock::rep>(retired) * short_command - elapsed;
        slack_ = std::min<clock::duration>(slack_ + spare, most_slack);
        if (spare > clock::duration{}) return;

        // On a busy machine the watcher itself is often late, so one slow round does not undo all proof.
        std::erase_if(trials_,
                      [&](const trial& one) { return one.number > judged_ || slack_ < clock::duration{}; });
        slack_ = std::max(slack_, clock::duration{});
        end();
    }

    /// Starts the stream again, without waiting for the watcher, if a launch that has proved short
    /// finds enough watched commands ahead of it.
    void resume_for(const launch_kind& kind, std::uint64_t watched) {
        if (watched < fewest_to_resume) return;
        const auto found = std::ranges::find(trials_, kind, &trial::kind);
        if (found != trials_.end() && found->number <= judged_) quick_rounds_ = rounds_to_start;
    }

    /// A moment has left this many commands to retire. So few may each be waiting for the one before.
    void note_gathered(std::uint64_t commands) {
        if (commands < fewest_worth_gathering) end();
    }

    void end() {
        quick_rounds_ = 0;
        if (trials_.size() == most_kinds) trials_.clear();
    }

    /// Counts a short launch, which follows `waiting` others that have no event. Returns whether it
    /// should get one for them all.
    bool ends_group(std::uint64_t waiting, clock::time_point now) {
        last_launch_ = now;
        if (waiting == 0) group_start_ = now;
        return waiting + 1 >= largest_group || now - group_start_ >= longest_group;
    }

    /// Whether short launches are still coming, so that their thread will soon end the group.
    bool is_being_fed(clock::time_point now) const { return now - last_launch_ < short_command; }

    /// Whether a launch of this kind has ended without breaking the stream. The first is put on trial.
    bool is_known_short(const launch_kind& kind, std::uint64_t number) {
        const auto found = std::ranges::find(trials_, kind, &trial::kind);
        if (found != trials_.end()) return found->number <= judged_;
        if (trials_.size() < most_kinds) trials_.push_back({kind, number});
        return false;
    }

    /// The rounds noted so far cover the commands up to this one.
    void judge_up_to(std::uint64_t number) { judged_ = number; }

private:
    static constexpr std::chrono::microseconds short_command{40};
    static constexpr std::chrono::microseconds longest_group{600};
    static constexpr std::uint64_t largest_group = 64;
    static constexpr std::uint64_t fewest_worth_gathering = 5;
    static constexpr std::uint64_t fewest_to_resume = 8;
    static constexpr std::chrono::milliseconds most_slack{4};
    static constexpr int rounds_to_start = 3;
    static constexpr std::size_t most_kinds = 8;

    struct trial {
        launch_kind kind;
        std::uint64_t number;
    };

    int quick_rounds_ = 0;
    std::uint64_t judged_ = 0;
    /// How much quicker than short commands the recent rounds have been.
    clock::duration slack_{};
    clock::time_point group_start_;
    clock::time_point last_launch_;
    std::vector<trial> trials_;
};

}  // namespace cleat::detail
