#include "check/rules/advice.hpp"

#include <algorithm>

namespace cleat::rules {
namespace {

constexpr std::uint64_t least_spin_polls = 1000;
constexpr Time least_spin_ns = 500'000;
/// A spin that never sees its event complete may be a timeout, so it gets longer.
constexpr Time least_open_spin_ns = 2'000'000'000;
/// With more between polls, the thread sleeps or works.
constexpr Time most_ns_between_polls = 10'000;

constexpr std::uint32_t least_needless_waits = 16;
constexpr std::uint64_t least_lockstep_rounds = 50;
/// Waiting after more launches than this is throttling.
constexpr Seq most_lockstep_launches = 3;

constexpr Seq least_backlog = 100'000;

}  // namespace

void Advice::polled(const Caller& caller, const Event& event, bool complete) {
    Thread::Spin& spin = caller.thread.spin;
    if (spin.event != event.serial || spin.last_call + 1 != caller.thread.calls) spin = {event.serial};
    spin.last_call = caller.thread.calls;
    if (spin.polls++ == 1) spin.began = model_.host.now();
    if (spin.reported || spin.polls < least_spin_polls || (!complete && spin.polls % least_spin_polls != 0))
        return;

    const Time span = model_.host.now() - spin.began;
    if (span < (complete ? least_spin_ns : least_open_spin_ns) || span > spin.polls * most_ns_between_polls)
        return;
    spin.reported = true;
    findings_.report({Fault::busy_wait, {{Role::polled, caller.site}, Findings::creation(event)}});
}

void Advice::waiting(const Caller& caller, const Wait& wait, bool needed) {
    const auto waited_before = [&](const Position& target) {
        const Chain* chain = target.at.chain.get();
        return chain && !chain->owner && chain->number != 0 && target.at.synchronized() &&
               chain->synchronized_by == caller.thread.id;
    };
    if (needed || wait.targets.empty() || !std::ranges::all_of(wait.targets, waited_before)) {
        if (!needless_waits_.empty()) needless_waits_.erase(caller.site);
        return;
    }
    Streak& streak = needless_waits_[caller.site];
    const std::uint32_t queue = wait.targets.front().at.chain->number;
    if (streak.queue != queue) streak = {queue};
    if (++streak.length < least_needless_waits) return;
    findings_.report({Fault::repeated_wait, {{Role::waited, caller.site}}},
                     streak.length == least_needless_waits ? least_needless_waits : 1);
}

void Advice::finishing(const Caller& caller, const Queue& queue) {
    Thread& thread = caller.thread;
    const Chain& chain = queue.order.chain();
    const Seq launches = chain.last - chain.synchronized;
    const std::uint64_t other_calls = thread.calls - thread.launch_calls;
    Thread::Lockstep& lockstep = thread.lockstep;
    const bool continues = queue.order.in_order() && !queue.profiling && lockstep.site == caller.site &&
                           lockstep.queue == chain.number && lockstep.other_calls + 1 == other_calls &&
                           launches >= 1 && launches <= most_lockstep_launches;
    lockstep = {caller.site, chain.number, other_calls, continues ? lockstep.rounds + 1 : 0};
    if (lockstep.rounds < least_lockstep_rounds) return;
    findings_.report({Fault::finish_between_launches, {{Role::waited, caller.site}}},
                     lockstep.rounds == least_lockstep_rounds ? least_lockstep_rounds : 1);
}

bool Advice::shows_on_host(const Command& command) {
    return command.kernel->prints || std::ranges::any_of(command.accesses, [](const Access& access) {
               return access.object->type == Type::allocation || !access.storage ||
                      !access.storage->host_memory.empty();
           });
}

bool Advice::enqueued(const Caller& caller, const Command& command) {
    Queue& queue = *command.queue;
    const Chain& chain = queue.order.chain();
    if (command.kernel) count_launch(caller.thread, chain.number, shows_on_host(command));
    if (!looks_at(chain.last) || command.position.blocked()) return false;

    const Seq unflushed = chain.last - chain.flushed;
    const Seq backlog = chain.last - std::max({chain.synchronized, chain.polled, queue.finished_on_device});
    const bool grows = backlog > std::exchange(queue.last_backlog, backlog);
    if (unflushed >= least_backlog || (backlog >= least_backlog && grows)) {
        const Fault fault = unflushed >= least_backlog ? Fault::unflushed_backlog : Fault::unfinished_backlog;
        findings_.report({fault,
                          {findings_.command(Role::enqueued, command.position.at), Findings::creation(queue)},
                          {},
                          {least_backlog}});
    }
    return backlog >= 2 * backlog_probe_interval;
}

}  // namespace cleat::rules
