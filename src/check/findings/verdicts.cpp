#include "check/findings/verdicts.hpp"

namespace cleat::rules {

void Verdicts::judge(Suspicion suspicion) {
    constexpr std::size_t most_open = 4096;
    if (!decide(suspicion) && open_.size() < most_open) open_.push_back(std::move(suspicion));
}

void Verdicts::user_event_set() {
    open_.remove_if([&](Suspicion& suspicion) { return decide(suspicion); });
}

bool Verdicts::decide(Suspicion& suspicion) {
    const Position& later = suspicion.later;
    const Position& earlier = suspicion.mapping ? suspicion.mapping->unmap : suspicion.earlier;
    if (later.settled() || (earlier && earlier.settled())) return true;

    // The earlier command, or the map, may be what is held back; the later one can then run first.
    const Position& start = suspicion.mapping ? suspicion.mapping->map : earlier;
    if (later.blocked() || start.blocked()) return false;

    Draft& finding = suspicion.finding;
    if (later.at.seen_complete() || (earlier && earlier.at.seen_complete())) {
        finding.fault = Fault::poll_orders_commands;
        finding.subject = suspicion.memory;
        finding.repaired = false;
    }
    findings_.report(finding);
    return true;
}

}  // namespace cleat::rules
