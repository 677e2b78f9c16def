#include "check/record/device_time.hpp"

#include <algorithm>
#include <limits>

namespace cleat::rules {
namespace {

using model::Range;
using model::Time;
using Of = protocol::TimeSum::Of;

/// Past this, finished commands no longer wait for one that is stuck.
constexpr std::size_t most_unsettled = 1 << 16;
/// A host that enqueues this soon after a wait had nothing to do between them.
constexpr Time prompt_ns = 50'000;
/// Eager drivers take less than this to start a command, and the clocks agree no better.
constexpr Time least_unflushed_ns = 200'000;
/// A first launch that takes the driver longer than this to start is being compiled.
constexpr Time least_compilation_ns = 10'000'000;

bool is_open(const std::weak_ptr<TimedCommand>& weak) {
    const TimedCommand::Pointer command = weak.lock();
    return command && !command->is_over;
}

/// Takes the part of `pause` before `time`, and gives it.
Range take_until(Range& pause, Time time) {
    const Time cut = std::clamp(time, pause.begin, pause.end);
    return {std::exchange(pause.begin, cut), cut};
}

}  // namespace

DeviceTime::DeviceTime(TimeSums& sums, HostSpans& spans, model::NameId name)
    : sums_{sums},
      spans_{spans},
      id_{sums.append({.of = Of::running, .name = name})},
      running_{sums.at(id_)},
      in_driver_{sums.of({.of = Of::in_driver, .device = id_})} {}

void DeviceTime::opened(const TimedCommand::Pointer& command, bool in_order) {
    // A device that gives no times is never settled, which is what forgets its old queues.
    if (open_.size() >= settle_at_) {
        settle();
        settle_at_ = (2 * open_.size()) + 16;
    }
    OpenCommands& open = open_[command->end->queue];
    open.in_order = in_order;
    while (!open.commands.empty() && !is_open(open.commands.front())) open.commands.pop_front();
    if (open.commands.size() % most_unsettled == most_unsettled - 1)
        std::erase_if(open.commands, std::not_fn(is_open));
    open.commands.push_back(command);
}

// The device stamps `queued` during the enqueue call. The clocks drift, so the offset is carried along, and
// moved only as far as each command demands.
void DeviceTime::align_clocks(const TimedCommand& command, Time now) {
    const DeviceStamps& stamps = command.stamps;
    const Time estimate = offset_ ? on_host(stamps.queued) : command.began;
    offset_ = std::clamp(estimate, command.began, command.returned) - stamps.queued;
    if (on_host(stamps.finished) > now) offset_ = now - stamps.finished;
}

void DeviceTime::over(const TimedCommand::Pointer& command, Time now) {
    command->is_over = true;
    const DeviceStamps& stamps = command->stamps;
    if (!stamps.is_plausible()) return over_without_times(command, now);
    align_clocks(*command, now);
    command->end->time = on_host(stamps.finished);
    if (const auto open = open_.find(command->end->queue); open != open_.end())
        open->second.latest_end = std::max(open->second.latest_end, stamps.finished);
    ++running_.timed_count;
    if (protocol::TimeSum* sum = command->sum) {
        ++sum->timed_count;
        sum->timed_bytes += command->bytes;
        sum->time += stamps.finished - stamps.started;
    }
    finished_.push(command);
}

void DeviceTime::over_without_times(const TimedCommand::Pointer& command, Time now) {
    gave_no_times();
    if (!offset_) return;
    const Time began = command->began - *offset_;
    const Time ended = std::max(command->began, command->is_blocking ? command->returned : now) - *offset_;
    command->is_untimed = true;
    command->stamps = {began, began, ended};
    finished_.push(command);
}

Time DeviceTime::earliest_open_start() {
    Time earliest = std::numeric_limits<Time>::max();
    for (auto entry = open_.begin(); entry != open_.end();) {
        auto& [in_order, latest_end, commands] = entry->second;
        while (!commands.empty() && !is_open(commands.front())) commands.pop_front();
        if (commands.empty()) {
            entry = open_.erase(entry);
            continue;
        }
        const Time behind_others = in_order && latest_end != 0 ? on_host(latest_end) : 0;
        earliest = std::min(earliest, std::max(commands.front().lock()->began, behind_others));
        ++entry;
    }
    return earliest;
}

void DeviceTime::settle(bool all) {
    const Time limit = earliest_open_start();
    for (; !finished_.empty(); finished_.pop()) {
        const TimedCommand& next = *finished_.top();
        if (!all && finished_.size() <= most_unsettled && on_host(next.stamps.started) > limit) break;
        account_for(next);
    }
}

// Under a command without times the device is not idle. The driver is at work throughout a blocking one,
// and the time under any other is left out.
void DeviceTime::account_until(const TimedCommand& next) {
    if (busy_until_ == 0 || next.stamps.started <= busy_until_) return;
    Range pause{busy_until_, next.stamps.started};
    in_driver_.time += take_until(pause, blocked_until_).size();
    take_until(pause, unknown_until_);
    if (!pause.empty()) explain_pause(next, {on_host(pause.begin), on_host(pause.end)});
}

void DeviceTime::account_for(const TimedCommand& command) {
    const auto [queued, started, finished] = command.stamps;
    account_until(command);
    if (finished >= busy_until_) latest_site_ = command.site;
    if (command.is_untimed) {
        Time& until = command.is_blocking ? blocked_until_ : unknown_until_;
        until = std::max(until, finished);
    } else if (finished > busy_until_) {
        running_.time += finished - std::max(started, busy_until_);
    }
    busy_until_ = std::max(busy_until_, command.is_untimed ? started : finished);
    latest_thread_ = command.thread;
    carried_.clear();
}

void DeviceTime::explain_pause(const TimedCommand& command, Range pause) {
    const HostSpan* draining_wait = explain_late_enqueue(command, take_until(pause, command.began));

    for (const auto& milestone : command.awaited) {
        const Cause cause = milestone->queue == 0 ? Cause::user_event : Cause::dependency;
        // The end of a command that was not timed is unknown.
        add_idle(cause, command.site,
                 take_until(pause, milestone->time != 0 ? milestone->time : pause.end).size());
    }

    if (waited_for_flush(command, pause))
        add_idle(Cause::unflushed, command.site, take_until(pause, command.flushed).size());

    if (command.is_first_launch && pause.size() >= least_compilation_ns) {
        add_idle(Cause::build, command.site, pause.size());
    } else if (draining_wait) {
        // But for the wait, the command would have been ready in time.
        add_idle(Cause::blocking_call, draining_wait->site, pause.size());
    } else {
        in_driver_.time += pause.size();
    }
}

// A driver that starts commands unasked is now and then so slow that the flush comes first.
bool DeviceTime::waited_for_flush(const TimedCommand& command, Range pause) {
    constexpr int longest_memory = 16;
    const Time enqueued = std::max(pause.begin, command.returned);
    if (command.flushed < enqueued + least_unflushed_ns) return false;
    const bool started_unasked = command.flushed > pause.end + prompt_ns;
    const bool followed_flush = !started_unasked && 2 * command.flushed > pause.end + enqueued;
    laziness_ = std::clamp(laziness_ + (followed_flush ? 1 : 0) - (started_unasked ? 1 : 0), -longest_memory,
                           longest_memory);
    return followed_flush && laziness_ > 0;
}

/// Gives the wait that the enqueue came right after, if there is one.
const HostSpan* DeviceTime::explain_late_enqueue(const TimedCommand& command, Range pause) {
    if (pause.empty()) return nullptr;
    std::vector<const HostSpan*> inside;
    for (auto span = std::ranges::upper_bound(spans_, pause.begin, {}, &HostSpan::end);
         span != spans_.end() && span->end <= command.began; ++span) {
        if (span->delays(command.thread)) inside.push_back(&*span);
    }

    // From the latest back, so that time in which spans overlap counts once.
    std::ranges::reverse(inside);
    Time unexplained = pause.size();
    Time explained_from = pause.end;
    const auto explain = [&](HostSpan::What what, model::SiteId site, Time time) {
        time = std::min(time, unexplained);
        unexplained -= time;
        add_span(what, site, time);
    };
    Time ending_transfer = 0;
    for (const HostSpan* latest : inside) {
        const HostSpan& span = *latest;
        const Range part = Range{span.begin, span.end}.shared_with({pause.begin, explained_from});
        if (part.empty()) continue;
        explained_from = part.begin;
        // A blocking download goes on after the device's part: drivers copy it out of their own memory.
        if (span.site == latest_site_ && span.begin <= pause.begin) {
            ending_transfer = part.size();
            unexplained -= part.size();
        } else {
            explain(span.what, span.site, part.size());
        }
    }
    for (const auto& [key, time] : carried_) explain(std::get<0>(key), std::get<1>(key), time);

    const auto wait =
        std::ranges::find_if(inside, [](const HostSpan* span) { return span->what == HostSpan::What::wait; });
    if (wait == inside.end() || unexplained >= prompt_ns) {
        in_driver_.time += ending_transfer;
        add_idle(Cause::host, command.site, unexplained);
        return nullptr;
    }
    add_idle(Cause::blocking_call, (*wait)->site, ending_transfer + unexplained);
    return *wait;
}

void DeviceTime::carry(const HostSpan& span) {
    if (busy_until_ == 0 || !span.delays(latest_thread_) || !open_.empty() || !finished_.empty()) return;
    const Range part = Range{span.begin, span.end}.shared_with({on_host(busy_until_), span.end});
    if (!part.empty()) carried_[{span.what, span.site}] += part.size();
}

void DeviceTime::add_span(HostSpan::What what, model::SiteId site, Time time) {
    // The checker's own time is left out of the profile.
    if (what == HostSpan::What::checker) return;
    add_idle(what == HostSpan::What::wait ? Cause::blocking_call : Cause::build, site, time);
}

void DeviceTime::add_idle(Cause cause, model::SiteId site, Time time) {
    if (time > 0) sums_.of({.of = Of::idle, .cause = cause, .device = id_, .site = site}).time += time;
}

}  // namespace cleat::rules
