#include "check/intercept/profiler.hpp"

#include "check/intercept/queries.hpp"

namespace cleat::intercept {

void Profiler::follow(Session& session, cl_event event, bool shared, const void* queue, wire::Id command) {
    if (command == 0) {
        if (!shared) session.ask_driver([&] { return clReleaseEvent(event); });
        return;
    }
    if (shared) session.ask_driver([&] { return clRetainEvent(event); });
    followed_.push_back({event, queue, command});
    if (followed_.size() < collect_at_) return;
    collect(session);
    collect_at_ = (2 * followed_.size()) + 1024;
}

void Profiler::collect_now(Session& session, const void* abandoned) {
    // A driver may hold an event's lock while it runs a callback.
    if (!session.thread().callback.description.empty()) return;
    std::vector<Followed> taken = std::exchange(followed_, {});
    const wire::Writer& journal = session.process().journal;
    session.ask_driver([&] {
        // Asking about every command of a long backlog at each call would take quadratic time.
        constexpr std::size_t most_unfinished_asked = 64;
        std::size_t unfinished = 0;
        return std::erase_if(taken, [&](const Followed& one) {
            auto& record = journal.at<wire::Command>(one.command);
            const bool given_up = one.queue == abandoned;
            if (unfinished > most_unfinished_asked && record.synchronized == 0 && !given_up) return false;
            if (ask<cl_int>(clGetEventInfo, one.event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE) {
                ++unfinished;
                if (!given_up) return false;
            } else {
                record.queued =
                    ask<cl_ulong>(clGetEventProfilingInfo, one.event, CL_PROFILING_COMMAND_QUEUED);
                record.started =
                    ask<cl_ulong>(clGetEventProfilingInfo, one.event, CL_PROFILING_COMMAND_START);
                record.finished = ask<cl_ulong>(clGetEventProfilingInfo, one.event, CL_PROFILING_COMMAND_END);
            }
            clReleaseEvent(one.event);
            return true;
        });
    });
    taken.insert(taken.end(), followed_.begin(), followed_.end());
    followed_ = std::move(taken);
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
