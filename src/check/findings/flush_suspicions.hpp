#pragma once

#include <unordered_map>

#include "check/findings/findings.hpp"

namespace cleat::rules {

/// How long cleat acts as the strictest driver would, and holds back what needs an unflushed command.
inline constexpr Time flush_grace_ns = 1'000'000'000;

/// Findings of missing-flush that another thread can still refute, by flushing the queue however late.
class FlushSuspicions {
public:
    explicit FlushSuspicions(Findings& findings) : findings_{findings} {}

    /// `thread` is the one that needs the command.
    RetractableFinding report(const Draft& draft, const Point& command, ThreadId thread);
    void withdraw(RetractableFinding finding, const Point& command, ThreadId thread);

    void flushed(const Chain& queue, ThreadId by, bool is_explicit);
    void thread_ended(ThreadId thread);

private:
    struct Suspicion {
        RetractableFinding finding;
        std::uint64_t times = 0;
    };
    using ByQueue = std::unordered_map<std::uint32_t, std::vector<Suspicion>>;

    static void refute(ByQueue& suspicions, std::uint32_t queue);

    Findings& findings_;
    std::unordered_map<ThreadId, ByQueue> by_thread_;
    ByQueue of_ended_threads_;
};

}  // namespace cleat::rules
