#pragma once

#include "check/record/recorder.hpp"
#include "check/rules/advice.hpp"
#include "check/rules/failures.hpp"
#include "check/rules/flushes.hpp"
#include "check/rules/host_memory.hpp"
#include "check/rules/kernel_arguments.hpp"
#include "check/rules/leaks.hpp"
#include "check/rules/mappings.hpp"
#include "check/rules/user_events.hpp"

namespace cleat::rules {

/// Takes the records of one process's calls, updates the model, and shows each change to the rules.
/// It never calls OpenCL. A step that concerns a single rule goes straight to that rule's member.
class Checker {
public:
    struct Options {
        bool withholds = true;
        bool records = false;
    };

    Checker(protocol::Writer& journal, Host& host, Options options)
        : model{host},
          findings{journal, host},
          recorder{journal, host, options.records},
          flushes{model, findings, options.withholds} {}

    // Objects: checker_objects.cpp.

    /// Gives the object its first reference. Its handle, parent and description are set.
    void created(const Caller& caller, const Ref<Object>& object);
    /// Gives a memory object bytes of its own. `backing` is for CL_MEM_USE_HOST_PTR.
    void give_storage(Memory& object, Range backing);
    void user_event_created(const Caller& caller, const Ref<Event>& event);
    void retain(const Caller& caller, Object& object);
    /// Call before the driver is told. Tells whether to tell it.
    bool release(Caller& caller, Handle handle, Type type);
    /// Frees an allocation at once. With `waits`, the call first waits for its commands.
    void free_allocation(Caller& caller, Handle context, std::uint64_t address, bool waits);
    void memory_deleted(const Thread& thread, Storage& storage, SiteId callback);
    bool watches_host_memory(Range memory);
    void host_memory_freed(Range memory, SiteId site);

    // Commands: checker_commands.cpp.

    /// Looks up and judges the request's handles, before the driver sees them.
    void prepare(Caller& caller, Command& command);
    /// What a blocking enqueue waits for.
    static Wait wait_of(const Caller& caller, const Command& command);
    /// The driver took the command. Tells whether to ask it how far the queue has got.
    bool commit(Caller& caller, Command& command, const Outcome& outcome);
    /// The driver has returned from the call, whether it took the command or not.
    static void conclude(const Command& command);
    /// Notes whether the command's event has overwritten one that is still held.
    void check_variable(const Request& request, const Outcome& outcome);
    /// Whether no standing finding has to hear at once of each launch from this site.
    bool can_skip_repeats(SiteId site);
    /// For a LaunchCache: the launch with this number stands for its repeats.
    void commit_repeat(const Caller& caller, Command& command, Seq seq);

    // Progress: checker_progress.cpp.

    void flush(const Caller& caller, Queue& queue);
    std::uint64_t flush_count() const { return flush_count_; }
    void begin_wait(const Caller& caller, Wait& wait);
    void end_wait(Wait& wait);
    void synchronize(const Thread& thread, const Position& position, SiteId site);
    /// Gives the status to show the program.
    std::int32_t polled(const Caller& caller, Event& event, std::int32_t status);
    void set_user_event(const Caller& caller, Event& event, std::int32_t status);
    Ref<Observer> observe(const Caller& caller, Event& event);
    void observer_called(Thread& thread, Observer& observer, std::int32_t status);
    void observer_returned(Thread& thread, Observer& observer);
    /// For a call that the specification forbids in callbacks.
    void may_block(const Caller& caller);
    /// The program called a function that cleat doesn't know, which may have done anything.
    void lose_sight(const Caller& caller, Handle first_argument);
    void at_exit();

    Model model;
    Findings findings;
    Recorder recorder;
    Handles handles{model, findings};
    Flushes flushes;
    Failures failures{model, findings};
    Advice advice{model, findings};
    KernelArguments arguments{model, findings, handles};
    HostPointers host_pointers{model, findings};
    HostMemory host_memory{model, findings, host_pointers};

private:
    void let_go(const Caller& caller, Object& object);
    [[gnu::noinline]] void resolve_touches(Caller& caller, Command& command);
    [[gnu::noinline]] void resolve_wait_list(Caller& caller, Command& command);
    /// Gives the command its position, and judges what it touches.
    void place(const Caller& caller, Command& command);
    [[gnu::cold]] void place_blocked_enqueues(Queue& queue);
    void check_memory(const Caller& caller, const Command& command);
    Event* make_event(const Caller& caller, const Command& command, const Outcome& outcome);

    Leaks leaks_{model, findings};
    UserEvents user_events_{model, findings};
    Verdicts verdicts_{findings};
    Mappings mappings_{findings, verdicts_};
    std::vector<Wait*> open_waits_;
    std::uint64_t flush_count_ = 0;
};

}  // namespace cleat::rules
