#include "check/track/lifetimes.hpp"

namespace cleat::rules {

namespace {

Memory* as_memory(Object& object) {
    const bool is_memory = object.type == Type::memory || object.type == Type::allocation;
    return is_memory ? static_cast<Memory*>(&object) : nullptr;
}

}  // namespace

void LifetimeTracker::created(const Caller& caller, const Ref<Object>& object) {
    // Whether leaking these is serious depends on the commands between their creations.
    if (object->type != Type::event && !as_memory(*object)) model_.objects.write_back_all();
    object->references += 1;
    object->created = caller.site;
    object->creator = caller.thread.id;
    object->commands_before = model_.commands;
    model_.objects.add(object);
    if (object->type == Type::queue) model_.add_queue(static_cast<Queue*>(object.get()));
    if (Memory* memory = as_memory(*object); memory && memory->storage) ++memory->storage->live_objects;
    if (object->type != Type::event) model_.stopped_at_failure = false;
    rules_.on(Created{caller, *object});
}

void LifetimeTracker::created_with_storage(const Caller& caller, const Ref<Memory>& object, Range backing) {
    object->storage = make<Storage>();
    Storage& storage = *object->storage;
    storage.noun = object->noun;
    storage.created = caller.site;
    storage.image = object->image;
    storage.kernels_may_share = object->type == Type::allocation;
    storage.host_memory = backing;
    created(caller, object);
    storage.serial = object->serial;
    if (backing.empty()) return;
    model_.host_backings.add(object->storage);
    if (const Allocation* svm = model_.objects.allocation_at(backing.begin);
        svm && svm->references > 0 && object->image.pixel_bytes == 0) {
        storage.allocation = svm->storage;
        storage.start_in_allocation = backing.begin - address_of(svm->handle);
    }
}

void LifetimeTracker::context_created(const Caller& caller, const Ref<Object>& context,
                                      std::span<const Handle> devices, bool has_system_svm) {
    // The program can read the platform back from the context's properties.
    handles_.queried(context->platform, Type::platform);
    for (const Handle device : devices) {
        if (Object* known = model_.objects.find(device)) known->platform = context->platform;
    }
    model_.has_system_svm |= has_system_svm;
    created(caller, context);
}

void LifetimeTracker::user_event_created(const Caller& caller, const Ref<Event>& event) {
    event->noun = "user event";
    created(caller, event);
    event->user_event = make<UserEventState>();
    event->user_event->created = caller.site;
    event->user_event->serial = event->serial;
    event->position = position_of(event->user_event);
}

bool LifetimeTracker::created_again(const Caller& caller, Handle handle, Type type) {
    Object* known = model_.objects.find(handle);
    if (!known || known->type != type || known->references <= 0) return false;
    retain(caller, *known);
    return true;
}

void LifetimeTracker::retain(const Caller& caller, Object& object) {
    model_.objects.retain(object, caller.site);
    rules_.on(Retained{caller, object});
}

void LifetimeTracker::storage_let_go(Memory& memory) {
    Storage& storage = *memory.storage;
    storage.mappings.forget_open_of(memory.serial);
    assert(storage.live_objects > 0);
    --storage.live_objects;
    if (!storage.host_memory.empty() && storage.is_deleted()) model_.host_backings.forget(storage);
}

void LifetimeTracker::let_go(const Caller& caller, Object& object) {
    if (object.origin == Object::Origin::created && object.references == 1) {
        if (object.type == Type::context) model_.objects.write_back_all();
        const bool again = std::exchange(object.was_let_go, true);
        rules_.on(LastRelease{caller, object, again});
        if (Memory* memory = as_memory(object); memory && memory->storage && !again) storage_let_go(*memory);
    }
    const Ref<Object> kept = &object;
    if (caller.plan.keep) ObjectTable::keep(object);
    model_.objects.release(object, caller.site);
    rules_.on(Released{caller, object});
}

Ref<Object> LifetimeTracker::release(const Caller& caller, Handle handle, Type type) {
    Ref<Object> object = handles_.to_release(caller, handle, type);
    if (!object) return object;
    if (type == Type::queue) progress_.flush(caller, static_cast<Queue&>(*object));
    let_go(caller, *object);
    return object;
}

void LifetimeTracker::free_allocation(Caller& caller, Handle context, std::uint64_t address, bool waits) {
    const Object* owner = handles_.use(caller, context, Type::context);
    Allocation* allocation = owner && caller.plan.refusal == 0
                                 ? handles_.allocation_to_free(caller, address, owner, false)
                                 : nullptr;
    if (!allocation) return;
    if (waits) {
        for (const Position& pending : allocation->storage->history.all_pending())
            progress_.synchronize(caller.thread, pending, caller.site);
    }
    rules_.on(AllocationFreeing{caller, *allocation, false});
    if (!allocation->freed_by_callback) forget_backings(allocation->addresses());
    let_go(caller, *allocation);
}

void LifetimeTracker::free_by_command(const Caller& caller, Allocation& allocation, bool by_callback) {
    rules_.on(AllocationFreeing{caller, allocation, true});
    // The callback may free it with clSVMFree, or keep it for later use.
    allocation.freed_by_callback = by_callback;
    if (!by_callback) let_go(caller, allocation);
}

void LifetimeTracker::memory_deleted(const Thread& thread, Storage& storage, SiteId callback) {
    // An object is deleted only once its commands are over, so programs take this as their signal.
    for (const Position& pending : storage.history.all_pending())
        progress_.synchronize(thread, pending, callback);
    model_.host_backings.forget(storage);
}

bool LifetimeTracker::host_memory_matters(Range memory) {
    model_.host_backings.forget_deleted(memory);
    bool matters = model_.host_backings.index().overlaps(memory);
    rules_.on(HostMemoryEnding{memory, matters});
    return matters;
}

void LifetimeTracker::host_memory_freed(Range memory, SiteId site) {
    rules_.on(HostMemoryFreed{memory, site});
    forget_backings(memory);
}

void LifetimeTracker::forget_backings(Range memory) {
    for (Storage* storage : model_.host_backings.index().overlapping(memory))
        model_.host_backings.forget(*storage);
}

}  // namespace cleat::rules
