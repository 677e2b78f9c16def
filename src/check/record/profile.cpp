#include "check/record/profile.hpp"

namespace cleat::rules {
namespace {

using protocol::Direction;
using Kind = Request::Kind;
using Of = protocol::TimeSum::Of;

constexpr std::size_t most_spans = 1 << 14;
constexpr std::size_t most_milestones = 16;

/// Of a kernel: the shapes of the groups that it was launched with, for each of which PoCL compiles it.
struct Launched {
    std::set<std::uint64_t> groups;
};

bool is_fence(const Command& command) {
    return command.request.kind == Kind::marker || command.request.kind == Kind::barrier;
}

Direction direction_of(const Command& command) {
    if (command.request.kind == Kind::map) return Direction::map;
    if (command.request.kind == Kind::unmap) return Direction::unmap;
    if (command.accesses.size() < 2) return Direction::fill;
    const Access& a = command.accesses[0];
    const Access& b = command.accesses[1];
    if (!a.object == !b.object) return Direction::copy;
    return writes((a.object ? a : b).mode) ? Direction::upload : Direction::download;
}

bool is_first_launch(const Command& command) {
    constexpr std::size_t most_groups = 256;
    if (!command.kernel) return false;
    auto& groups = command.kernel->notes.of<Launched>().groups;
    const Request& request = command.request;
    return groups.size() < most_groups &&
           groups.insert(request.group_hash != 0 ? request.group_hash : request.range_hash).second;
}

void add_all(Milestones& to, const Milestones& more, std::uint32_t but_of_queue) {
    for (const auto& milestone : more) {
        if (!milestone || milestone->queue == but_of_queue) continue;
        if (to.size() == most_milestones) to.erase(to.begin());
        to.push_back(milestone);
    }
}

}  // namespace

Milestones Profile::awaited_by(const Command& command) {
    Milestones awaited;
    const std::uint32_t own = command.queue->order.chain().number;
    for (const Handle handle : command.request.wait_list) {
        const auto* event = model_.objects.find_as<Event>(handle);
        if (!event) continue;
        Milestones& milestones = event->notes.of<EventState>().milestones;
        if (event->user_event && milestones.empty() &&
            event->user_event->state == UserEventState::State::unset)
            user_events_[event->serial] = milestones.emplace_back(std::make_shared<Milestone>());
        add_all(awaited, milestones, own);
    }
    return awaited;
}

void Profile::on(const UserEventSetting& e) {
    const auto unset = user_events_.extract(e.user_event.serial);
    if (const auto milestone = unset ? unset.mapped().lock() : nullptr) milestone->time = host_.now();
}

void Profile::begin_command(const Enqueuing& e) {
    const Command& command = e.command;
    if (!command.queue || is_fence(command)) return;
    const Queue& queue = *command.queue;
    const auto timed = command.notes.of<TimedCommand::Pointer>() = std::make_shared<TimedCommand>();
    timed->device = &devices_.try_emplace(queue.device, sums_, spans_, queue.device_name).first->second;
    timed->is_blocking = command.request.blocking;
    timed->site = e.caller.site;
    timed->thread = e.caller.thread.id;
    timed->end = std::make_shared<Milestone>(queue.order.chain().number);
    timed->awaited = awaited_by(command);
    add_all(timed->awaited, queue.notes.of<QueueState>().behind_fences, timed->end->queue);
    timed->began = host_.now();
    timed->device->opened(timed, queue.order.in_order());
    e.caller.plan.time_command = true;
}

void Profile::returned(const Command& command) {
    if (const auto* timed = command.notes.find<TimedCommand::Pointer>()) (*timed)->returned = host_.now();
}

protocol::TimeSum* Profile::sum_for(const Caller& caller, const Command& command, std::uint64_t& bytes) {
    const Kind kind = command.request.kind;
    if (command.kernel) return &sums_.of({.of = Of::kernel, .name = command.kernel->name});
    if (kind == Kind::native || kind == Kind::recorded)
        return &sums_.of({.of = Of::kernel, .site = caller.site});
    if (kind != Kind::transfer && kind != Kind::map && kind != Kind::unmap) return nullptr;
    if (!command.accesses.empty()) {
        const Region& region = command.accesses.front().region;
        bytes = region.row_bytes * region.rows * region.slices;
    }
    return &sums_.of({.of = Of::transfer, .direction = direction_of(command), .site = caller.site});
}

void Profile::count_command(const Enqueued& e) {
    const Command& command = e.command;
    auto& queue = command.queue->notes.of<QueueState>();
    const auto* noted = command.notes.find<TimedCommand::Pointer>();
    if (!noted) {
        // A fence takes no time of its own, and hands on what it waits for.
        const Milestones awaited = awaited_by(command);
        if (command.queue->order.in_order() || command.request.kind == Kind::barrier)
            add_all(queue.behind_fences, awaited, command.queue->order.chain().number);
        if (!e.event) return;
        Milestones& milestones = e.event->notes.of<EventState>().milestones = queue.behind_fences;
        if (queue.latest) milestones.push_back(queue.latest);
        return;
    }

    TimedCommand& timed = **noted;
    timed.device->enqueued();
    timed.is_first_launch = is_first_launch(command);
    timed.sum = sum_for(e.caller, command, timed.bytes);
    if (timed.sum) {
        ++timed.sum->count;
        timed.sum->bytes += timed.bytes;
    }
    if (e.event) e.event->notes.of<EventState>().milestones = {timed.end};
    queue.latest = timed.end;
    queue.behind_fences.clear();
    while (!queue.unflushed.empty() && queue.unflushed.front().expired()) queue.unflushed.pop_front();
    if (!command.request.blocking) queue.unflushed.push_back(*noted);

    // The rules hash what a transfer sends, which can take long.
    timed.device->leave_out(timed.thread, timed.returned, host_.now());
    forget_old_spans();
}

void Profile::flushed(const Queue& queue) {
    auto* state = queue.notes.find<QueueState>();
    if (!state || state->unflushed.empty()) return;
    const Time now = host_.now();
    for (const auto& weak : state->unflushed) {
        if (const TimedCommand::Pointer command = weak.lock()) command->flushed = now;
    }
    state->unflushed.clear();
}

void Profile::end_span(const Notes& notes) {
    auto* open = notes.find<OpenSpans>();
    if (!open || open->spans.empty()) return;
    HostSpan span = open->spans.back();
    open->spans.pop_back();
    span.end = host_.now();
    spans_.push_back(span);
    forget_old_spans();
    protocol::TimeSum& sum =
        sums_.of({.of = span.what == HostSpan::What::build ? Of::build : Of::wait, .site = span.site});
    ++sum.count;
    ++sum.timed_count;
    sum.time += span.end - span.begin;
}

void Profile::forget_old_spans() {
    for (; spans_.size() > most_spans; spans_.pop_front()) {
        for (auto& [handle, device] : devices_) device.carry(spans_.front());
    }
}

void Profile::on(const Exiting& /*event*/) {
    for (auto& [handle, device] : devices_) device.settle(true);
}

}  // namespace cleat::rules
