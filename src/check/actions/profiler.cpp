#include "check/actions/profiler.hpp"

#include <unistd.h>

#include "check/process/ask.hpp"
#include "check/process/session.hpp"
#include "check/record/device_time.hpp"
#include "protocol/recording.hpp"

namespace cleat::intercept {
namespace {

/// So that a program that never waits has its times in a snapshot, or when it is killed.
constexpr model::Time longest_uncollected_ns = 100'000'000;
struct LatestCollection {
    model::Time time = 0;
};

rules::DeviceStamps stamps_of(cl_event event) {
    return {ask<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED),
            ask<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START),
            ask<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END)};
}

/// For a program that never waits. It runs before the driver's own exit handlers, since it is registered
/// after them.
void collect_times_at_exit() {
    if (passes_through() || !this_thread_state || this_thread_state->process.pid != getpid()) return;
    Session session;
    Profiler::of(session).collect(session);
}

}  // namespace

Profiler& Profiler::of(const Session& session) { return session.process().notes.of<Profiler>(); }

bool Profiler::can_time(Session& session, cl_device_id device) {
    if (!session.process().options.device_times) return false;
    // A bad handle is for the call itself to refuse.
    const model::Object* known = session.known().objects.find(device);
    if (!known || known->type != model::Type::device) return true;
    if (known->origin == model::Object::Origin::created && known->references <= 0) return true;
    return session.ask_driver(
        [&] { return ask<std::size_t>(clGetDeviceInfo, device, CL_DEVICE_PROFILING_TIMER_RESOLUTION) != 0; });
}

void Profiler::queue_created(const void* queue, bool timed) {
    if (timed) {
        timed_queues_.insert(queue);
    } else {
        timed_queues_.erase(queue);
    }
}

void Profiler::follow(Session& session, cl_event event, bool shared, const model::Command& command,
                      protocol::Id record) {
    const void* queue = command.queue ? command.queue->handle : nullptr;
    const auto* timed = command.notes.find<rules::TimedCommand::Pointer>();
    if ((record == 0 && !timed) || !timed_queues_.contains(queue)) {
        if (timed) (*timed)->device->gave_no_times();
        if (!shared) session.ask_driver([&] { return clReleaseEvent(event); });
        return;
    }
    if (shared) session.ask_driver([&] { return clRetainEvent(event); });
    followed_[queue].push_back({event, record, timed ? *timed : nullptr});
    if (follows_ == 0) std::atexit(collect_times_at_exit);
    const model::Time now = session.process().host.now();
    model::Time& collected = session.process().notes.of<LatestCollection>().time;
    if (follows_ == 0) collected = now;
    if (++follows_ % 1024 == 0 || now - collected >= longest_uncollected_ns)
        collect_now(session, nullptr, true);
}

bool Profiler::follow_without_event(Session& session, const model::Command& command) {
    constexpr std::size_t most_eventless = 256;
    const auto* timed = command.notes.find<rules::TimedCommand::Pointer>();
    if (!timed) return false;
    const model::Time now = session.process().host.now();
    if (command.request.blocking) {
        hand_over(session, {{nullptr, 0, *timed}}, now);
        return true;
    }
    eventless_.push_back({*timed, command.position});
    if (eventless_.size() > most_eventless) {
        hand_over(session, {{nullptr, 0, eventless_.front().timed}}, now);
        eventless_.pop_front();
    }
    return true;
}

void Profiler::after_wait(Session& session) {
    constexpr model::Time quick_ns = 2'000'000;
    if (!follows_any()) return;
    const model::Time now = session.process().host.now();
    const bool is_quick = now - std::exchange(waited_at_, now) < quick_ns;
    is_owed_ = is_quick && !session.process().options.record;
    if (!is_owed_) collect_now(session, nullptr, false);
}

void Profiler::collect_now(Session& session, const void* abandoned, bool is_overdue) {
    // A driver may hold an event's lock while it runs a callback. But some programs enqueue from nowhere
    // else.
    const model::CallbackScope& callback = session.thread().callback;
    if (!callback.description.empty() && !(is_overdue && callback.event)) return;
    const void* untouchable = callback.event ? callback.event->handle : nullptr;
    const model::Time began = session.process().host.now();
    session.process().notes.of<LatestCollection>().time = began;
    auto taken = std::exchange(followed_, {});
    std::list<Followed> over;
    session.ask_driver([&] {
        for (auto& [queue, commands] : taken) collect_queue(commands, queue == abandoned, untouchable, over);
        return std::erase_if(taken, [](const auto& entry) { return entry.second.empty(); });
    });
    for (auto& [queue, commands] : taken) followed_[queue].splice(followed_[queue].begin(), commands);
    eventless_.remove_if([&](const Eventless& one) {
        if (!one.position.settled()) return false;
        over.push_back({nullptr, 0, one.timed});
        return true;
    });
    hand_over(session, over, began);
}

void Profiler::collect_queue(std::list<Followed>& commands, bool abandoned, const void* untouchable,
                             std::list<Followed>& over) {
    // Going through a long backlog at each call would take quadratic time.
    constexpr std::size_t most_unfinished = 16;
    std::size_t unfinished = 0;
    for (auto one = commands.begin(); one != commands.end() && unfinished < most_unfinished;) {
        if (one->event != untouchable &&
            ask<cl_int>(clGetEventInfo, one->event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE) {
            one->stamps = stamps_of(one->event);
        } else if (!abandoned || one->timed) {
            ++unfinished;
            ++one;
            continue;
        }
        clReleaseEvent(one->event);
        over.splice(over.end(), commands, one++);
    }
}

void Profiler::hand_over(Session& session, const std::list<Followed>& over, model::Time began) {
    if (over.empty()) return;
    const model::Time now = session.process().host.now();
    std::set<rules::DeviceTime*> devices;
    for (const auto& [event, id, timed, stamps] : over) {
        if (id != 0) {
            auto& record = session.process().journal.at<protocol::Command>(id);
            record.queued = stamps.queued;
            record.started = stamps.started;
            record.finished = stamps.finished;
        }
        if (!timed) continue;
        timed->stamps = stamps;
        timed->device->over(timed, now);
        devices.insert(timed->device);
    }
    for (rules::DeviceTime* device : devices) device->settle();
    if (!devices.empty())
        (*devices.begin())->leave_out(session.thread().id, began, session.process().host.now());
}

std::vector<cl_queue_properties> with_profiling(const cl_queue_properties* properties) {
    std::vector<cl_queue_properties> extended;
    bool found = false;
    for (; properties && properties[0] != 0; properties += 2) {
        const bool is_flags = properties[0] == CL_QUEUE_PROPERTIES;
        const bool on_host = is_flags && (properties[1] & CL_QUEUE_ON_DEVICE) == 0;
        extended.insert(extended.end(),
                        {properties[0], properties[1] | (on_host ? CL_QUEUE_PROFILING_ENABLE : 0)});
        found = found || is_flags;
    }
    if (!found) extended.insert(extended.end(), {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE});
    extended.push_back(0);
    return extended;
}

}  // namespace cleat::intercept
