#pragma once

#include "check/track/kernels.hpp"
#include "check/track/lifetimes.hpp"

namespace cleat::rules {

/// Follows an enqueue from its handles to its place in the order and in its memory's history.
class CommandTracker {
public:
    CommandTracker(Model& model, Listener& rules, HandleTracker& handles, ProgressTracker& progress,
                   LifetimeTracker& lifetimes, KernelTracker& kernels)
        : model_{model},
          rules_{rules},
          handles_{handles},
          progress_{progress},
          lifetimes_{lifetimes},
          kernels_{kernels} {}

    /// Looks up the request's handles, before the driver sees them.
    void prepare(Caller& caller, Command& command);
    /// Flushes for a blocking enqueue, and gives what it waits for.
    Wait wait_of(const Caller& caller, const Command& command);
    /// The driver has returned from the call, whether it took the command or not.
    static void conclude(const Command& command);
    /// The driver took the command.
    void commit(const Caller& caller, Command& command, const Outcome& outcome);

    /// Notes whether the command's event has overwritten one that is still held.
    void check_variable(const Request& request, const Outcome& outcome);
    /// For the launch cache: the launch with this number stands for its repeats.
    void commit_repeat(const Caller& caller, Command& command, Seq seq);

    /// Adds the request to its command buffer.
    void record(Caller& caller, const Request& request);
    /// Its commands have been changed in ways that cleat does not follow.
    static void forget_recorded(CommandBuffer& buffer);

private:
    [[gnu::noinline]] void resolve_touches(Caller& caller, Command& command);
    [[gnu::noinline]] void resolve_wait_list(Caller& caller, Command& command);
    [[gnu::noinline]] void resolve_command_buffer(Caller& caller, Command& command);
    void place(const Caller& caller, Command& command);
    [[gnu::cold]] void place_blocked_enqueues(Queue& queue);
    [[gnu::noinline]] void open_mapping(const Caller& caller, const Command& command, const Outcome& outcome);
    [[gnu::noinline]] void end_mapping(const Command& command);
    [[gnu::noinline]] void free_allocations(const Caller& caller, const Command& command);
    Event* make_event(const Caller& caller, const Command& command, const Outcome& outcome);

    Model& model_;
    Listener& rules_;
    HandleTracker& handles_;
    ProgressTracker& progress_;
    LifetimeTracker& lifetimes_;
    KernelTracker& kernels_;
};

}  // namespace cleat::rules
