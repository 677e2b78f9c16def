#pragma once

#include <list>
#include <map>
#include <set>
#include <vector>

#include "check/model/command.hpp"
#include "check/process/opencl.hpp"
#include "check/record/timed_command.hpp"
#include "protocol/writer.hpp"

namespace cleat::intercept {

class Session;

/// Gets each command's times from the driver, for timelines and profiles.
///
/// A held event can delay a destructor callback or block a rebuild, so the events of finished commands
/// are let go at every wait, build and last release. Callbacks would be simpler, but they are slow on
/// NVIDIA, and Rusticl hangs if one queries its event.
class Profiler {
public:
    static Profiler& of(const Session& session);

    /// False for a device with no clock, whose queues are left as they are. On Rusticl 22, which has none,
    /// even a finished command's event keeps its buffers alive.
    static bool can_time(Session& session, cl_device_id device);
    void queue_created(const void* queue, bool timed);

    /// Takes over the reference to the event, or takes one of its own if that is the program's.
    void follow(Session& session, cl_event event, bool shared, const model::Command& command,
                protocol::Id record);

    /// For a command that the driver takes no event for. Tells whether a profile wants it.
    bool follow_without_event(Session& session, const model::Command& command);

    /// Reads the times of finished commands. With `abandoned`, also lets go of that queue's other events.
    void collect(Session& session, const void* abandoned = nullptr) {
        if (follows_any()) collect_now(session, abandoned, false);
        waited_at_ = 0;
    }

    // After a wait the device is idle. So a profile of a quick loop collects before the next one instead.
    void before_wait(Session& session) {
        if (std::exchange(is_owed_, false)) collect_now(session, nullptr, false);
    }
    void after_wait(Session& session);

private:
    struct Followed {
        cl_event event;
        protocol::Id record;
        rules::TimedCommand::Pointer timed;
        rules::DeviceStamps stamps;
    };

    struct Eventless {
        rules::TimedCommand::Pointer timed;
        model::Position position;
    };

    bool follows_any() const { return !followed_.empty() || !eventless_.empty(); }
    void collect_now(Session& session, const void* abandoned, bool is_overdue);
    static void collect_queue(std::list<Followed>& commands, bool abandoned, const void* untouchable,
                              std::list<Followed>& over);
    static void hand_over(Session& session, const std::list<Followed>& over, model::Time began);

    std::set<const void*> timed_queues_;
    std::map<const void*, std::list<Followed>> followed_;  ///< By queue, oldest first.
    std::list<Eventless> eventless_;                       ///< Until the program has waited for them.
    std::size_t follows_ = 0;
    model::Time waited_at_ = 0;  ///< 0 if something may be waiting for an event to be let go.
    bool is_owed_ = false;
};

/// A queue's list of properties with profiling switched on.
std::vector<cl_queue_properties> with_profiling(const cl_queue_properties* properties);

}  // namespace cleat::intercept
