#include "check/findings/flush_suspicions.hpp"

namespace cleat::rules {

namespace {

template <class Suspicions>
auto& entry_for(Suspicions& suspicions, const RetractableFinding& finding) {
    const auto known =
        std::ranges::find_if(suspicions, [&](const auto& each) { return each.finding == finding; });
    return known != suspicions.end() ? *known
                                     : suspicions.emplace_back(typename Suspicions::value_type{finding});
}

}  // namespace

RetractableFinding FlushSuspicions::report(const Draft& draft, const Point& command, ThreadId thread) {
    const RetractableFinding finding = findings_.report(draft);
    ++entry_for(by_thread_[thread][command.chain->queue().number], finding).times;
    return finding;
}

void FlushSuspicions::withdraw(RetractableFinding finding, const Point& command, ThreadId thread) {
    Suspicion& open = entry_for(by_thread_[thread][command.chain->queue().number], finding);
    if (open.times == 0) return;
    --open.times;
    finding.withdraw();
}

void FlushSuspicions::refute(ByQueue& suspicions, std::uint32_t queue) {
    if (auto refuted = suspicions.extract(queue)) {
        for (Suspicion& each : refuted.mapped()) each.finding.withdraw(each.times);
    }
}

void FlushSuspicions::flushed(const Chain& queue, ThreadId by, bool is_explicit) {
    for (auto& [thread, suspicions] : by_thread_) {
        if (thread != by) refute(suspicions, queue.number);
    }
    // Whoever finishes or releases the queue after joining a thread was waiting for that thread in turn.
    if (is_explicit && !of_ended_threads_.empty()) refute(of_ended_threads_, queue.number);
}

void FlushSuspicions::thread_ended(ThreadId thread) {
    const auto ended = by_thread_.extract(thread);
    if (!ended) return;
    for (const auto& [queue, suspicions] : ended.mapped()) {
        for (const Suspicion& each : suspicions)
            entry_for(of_ended_threads_[queue], each.finding).times += each.times;
    }
}

}  // namespace cleat::rules
