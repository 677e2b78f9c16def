#include "check/actions/profiler.hpp"

#include "check/process/ask.hpp"
#include "check/process/session.hpp"
#include "protocol/recording.hpp"

namespace cleat::intercept {
namespace {

void read_times(cl_event event, protocol::Command& record) {
    record.queued = ask<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED);
    record.started = ask<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    record.finished = ask<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
}

}  // namespace

Profiler& Profiler::of(const Session& session) { return session.process().notes.of<Profiler>(); }

bool Profiler::can_time(Session& session, cl_device_id device) {
    if (!session.process().options.profile) return false;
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

void Profiler::follow(Session& session, cl_event event, bool shared, const void* queue,
                      protocol::Id command) {
    if (command == 0 || !timed_queues_.contains(queue)) {
        if (!shared) session.ask_driver([&] { return clReleaseEvent(event); });
        return;
    }
    if (shared) session.ask_driver([&] { return clRetainEvent(event); });
    followed_[queue].push_back({event, command});
    if (++follows_ % 1024 == 0) collect(session);
}

void Profiler::collect_now(Session& session, const void* abandoned) {
    // A driver may hold an event's lock while it runs a callback.
    if (!session.thread().callback.description.empty()) return;
    auto taken = std::exchange(followed_, {});
    const protocol::Writer& journal = session.process().journal;
    session.ask_driver([&] {
        for (auto& [queue, commands] : taken) collect_queue(journal, commands, queue == abandoned);
        return std::erase_if(taken, [](const auto& entry) { return entry.second.empty(); });
    });
    for (auto& [queue, commands] : taken) followed_[queue].splice(followed_[queue].begin(), commands);
}

void Profiler::collect_queue(const protocol::Writer& journal, std::list<Followed>& commands, bool abandoned) {
    // Going through a long backlog at each call would take quadratic time.
    constexpr std::size_t most_unfinished = 16;
    std::size_t unfinished = 0;
    for (auto one = commands.begin(); one != commands.end() && unfinished < most_unfinished;) {
        if (ask<cl_int>(clGetEventInfo, one->event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE) {
            read_times(one->event, journal.at<protocol::Command>(one->command));
        } else if (!abandoned) {
            ++unfinished;
            ++one;
            continue;
        }
        clReleaseEvent(one->event);
        one = commands.erase(one);
    }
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
