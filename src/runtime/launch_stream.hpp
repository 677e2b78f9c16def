#pragma once

#include "worker_pool.hpp"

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
class launch_stream {
public:
    /// How long the watcher lets completions gather.
    static constexpr std::chrono::microseconds moment{100};
    /// The most launches that share one event.
    static constexpr std::uint64_t longest_group = 32;

    bool flowing() const { return quick_rounds_ == rounds_to_start; }

    /// The watcher has waited for `elapsed`, and seen `retired` commands end.
    void note_round(std::uint64_t retired, clock::duration elapsed, bool more_are_pending) {
        // A command that is alone in its queue may be one that somebody is waiting for.
        const int change = retired > 1 || more_are_pending ? 1 : -1;
        quick_rounds_ = std::min(quick_rounds_ + change, rounds_to_start);
        if (quick_rounds_ <= 0 || elapsed >= retired * short_command) end();
    }

    void end() {
        quick_rounds_ = 0;
        trials_.clear();
    }

    /// Whether a launch of this kind has ended without breaking the stream. The first is put on trial.
    bool is_known_short(const launch_kind& kind, std::uint64_t number) {
        const auto found =
            std::find_if(trials_.begin(), trials_.end(), [&](const trial& one) { return one.kind == kind; });
        if (found != trials_.end()) return found->number <= judged_;
        if (trials_.size() < most_kinds) trials_.push_back({kind, number});
        return false;
    }

    /// The rounds noted so far cover the commands up to this one.
    void judge_up_to(std::uint64_t number) { judged_ = number; }

private:
    static constexpr std::chrono::microseconds short_command{40};
    static constexpr int rounds_to_start = 3;
    static constexpr std::size_t most_kinds = 8;

    struct trial {
        launch_kind kind;
        std::uint64_t number;
    };

    int quick_rounds_ = 0;
    std::uint64_t judged_ = 0;
    std::vector<trial> trials_;
};

}  // namespace cleat::detail
