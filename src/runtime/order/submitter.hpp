#pragma once

#include "engine_lock.hpp"
#include "launch_serializer.hpp"

namespace cleat::detail {

/// Takes commands to the driver: their dependencies become wait lists and flushes.
class submitter {
public:
    explicit submitter(engine& owner);

    /// A short cut for the launches of a loop, where engine::issue() would find nothing to do but count.
    /// Returns false, with nothing changed, if that is not so or if the driver is short of memory. It takes
    /// the lock, and is defined in plain_launch.hpp.
    template <class Enqueue>
    bool try_plain_launch(queue_state& queue, const bare_launch& launch, const Enqueue& enqueue);
    /// The same for an observed launch that can share a later one's driver event. Returns null for false.
    std::shared_ptr<command_event> try_batched_launch(queue_state& queue, const bare_launch& launch,
                                                      const command::enqueuer& enqueue,
                                                      const launch_kind& kind, site where);

    /// Why a command must not run, or null. `failures_before` is failure::count() of when it was given.
    failure_ptr inherited_failure(const command& what, std::uint64_t failures_before) const;

    /// Gives the driver the queue's next command. Throws, with nothing changed, if the driver refuses it.
    void submit(engine_lock& lock, queue_state& queue, const command& what, std::vector<point> dependencies,
                std::shared_ptr<command_event> observer);
    /// Fails the queue's next command in place of submitting it.
    void skip(engine_lock& lock, queue_state& queue, const command& what, std::vector<point> dependencies,
              const std::shared_ptr<command_event>& observer, const failure_ptr& reason);
    /// Makes what is enqueued on the raw queue from now on wait for all that a command would.
    void enqueue_barrier_for(queue_state& queue, const command& what, std::vector<point> dependencies);

    launch_serializer& serializer() { return serializer_; }

private:
    inline bool is_plain(const queue_state& queue, const bare_launch& launch) const;
    template <class Enqueue>
    bool submit_plain(queue_state& queue, const bare_launch& launch, const Enqueue& enqueue);
    std::vector<cl_event> prepare_waits(queue_state& queue, const command& what,
                                        std::vector<point>& dependencies);
    bool may_batch(queue_state& queue, const command& what);

    engine& engine_;
    launch_serializer serializer_;
};

}  // namespace cleat::detail
