#pragma once

#include "check/track/handles.hpp"
#include "check/track/progress.hpp"

namespace cleat::rules {

/// Follows objects from their creation to their last release, and the host's memory that they work on.
class LifetimeTracker {
public:
    LifetimeTracker(Model& model, Listener& rules, HandleTracker& handles, ProgressTracker& progress)
        : model_{model}, rules_{rules}, handles_{handles}, progress_{progress} {}

    /// Gives the object its first reference. Its handle, parent and description are set.
    void created(const Caller& caller, const Ref<Object>& object);
    /// For a memory object with bytes of its own. `backing` is for CL_MEM_USE_HOST_PTR.
    void created_with_storage(const Caller& caller, const Ref<Memory>& object, Range backing);
    void context_created(const Caller& caller, const Ref<Object>& context, std::span<const Handle> devices,
                         bool has_system_svm);
    void user_event_created(const Caller& caller, const Ref<Event>& event);
    /// For a driver that gives the same object each time it is asked to make one. False if it is a new one.
    bool created_again(const Caller& caller, Handle handle, Type type);
    std::uint32_t next_queue_number() { return model_.objects.next_queue_number(); }

    void retain(const Caller& caller, Object& object);
    /// Call before the driver is told. Gives the object, if it had a reference to drop.
    Ref<Object> release(const Caller& caller, Handle handle, Type type);
    /// The driver is about to hear of a release that was kept from it.
    void stop_keeping(const Object& object) { model_.objects.let_go(const_cast<Object&>(object)); }
    static void destructor_set(Object& object) { ++object.destructors; }
    static void destructor_called(Object& object) { --object.destructors; }
    /// Frees an allocation at once. With `waits`, the call first waits for its commands.
    void free_allocation(Caller& caller, Handle context, std::uint64_t address, bool waits);
    void free_by_command(const Caller& caller, Allocation& allocation, bool by_callback);
    /// The driver has called a destructor callback of the storage's own object.
    void memory_deleted(const Thread& thread, Storage& storage, SiteId callback);

    bool host_memory_matters(Range memory);
    void host_memory_freed(Range memory, SiteId site);

private:
    void let_go(const Caller& caller, Object& object);
    [[gnu::noinline]] void storage_let_go(Memory& memory);
    void forget_backings(Range memory);

    Model& model_;
    Listener& rules_;
    HandleTracker& handles_;
    ProgressTracker& progress_;
};

}  // namespace cleat::rules
