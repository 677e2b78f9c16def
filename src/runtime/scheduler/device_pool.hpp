#pragma once

#include <cleat/scheduler.hpp>

#include "device_profile.hpp"
#include "runtime/events/failure.hpp"

namespace cleat::detail {

struct worker_state {
    /// Tells schedulers apart.
    std::uint64_t pool_identity;
    std::size_t index;

    cleat::context context;
    cleat::queue queue;
};

namespace scheduling {

struct pool_member {
    cleat::device device;
    std::string name;
    device_profile profile;
    /// One for each job that it can have at once. None if it could not be opened.
    std::vector<worker> slots;
    /// The same, on half of its cores, if the profile says that it can spare any.
    std::vector<worker> sparing_slots;
    /// Why it could not be opened.
    std::exception_ptr failure;
};

/// Whose fault an error is. Unless it is the job's, another device might do better.
enum class blame : std::uint8_t { job, shortage, loss, compiler };

/// What a job gets when it asks for a value that its device could not build.
struct left_out_error : error {
    explicit left_out_error(const error& cause) : error(cause) {}
};

/// All that a scheduler knows of the world: devices, threads and a clock. Tests simulate it.
class device_pool {
public:
    using task = std::function<void()>;

    virtual ~device_pool() = default;

    virtual seconds now() const = 0;
    /// Runs a task soon, whatever other tasks do, and never inside this call.
    virtual void post(task work) = 0;
    /// The same, but the tasks for one device take turns.
    virtual void post_for(std::size_t device, task work) = 0;
    /// Waits out what a failed job has left in its queue, and returns whether the device still works.
    virtual bool survives(const worker& on) = 0;
    /// The most work-items of a launch in the worker's queue since the last call, or 0.
    virtual std::size_t take_widest_launch(const worker& on) = 0;
    /// Why commands of the worker's queue were skipped since the last call, unless somebody has heard of it.
    virtual failure_ptr take_skip_reason(const worker& on) = 0;
    /// How long a device would take to get what it lacks of a job's data.
    virtual seconds time_to_bring(std::size_t device, const job_uses& uses) const;
    /// Waits for the tasks, and lets the devices go.
    virtual void close() = 0;

    blame judge(const worker& on, const std::exception_ptr& reason);

    std::vector<pool_member> members;
};

std::shared_ptr<device_pool> open_pool(const std::vector<device>& devices, const scheduler_options& options,
                                       site where);

std::string message_of(const std::exception_ptr& reason);

}  // namespace scheduling
}  // namespace cleat::detail
