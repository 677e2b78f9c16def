#include "check/rules/checker.hpp"

namespace cleat::rules {
namespace {

Memory* as_memory(Object& object) {
    const bool is_memory = object.type == Type::memory || object.type == Type::allocation;
    return is_memory ? static_cast<Memory*>(&object) : nullptr;
}

}  // namespace

void Checker::created(const Caller& caller, const Ref<Object>& object) {
    // Whether leaking these is serious depends on the commands between their creations.
    if (object->type != Type::event && !as_memory(*object)) model.objects.write_back_all();
    object->references += 1;
    object->created = caller.site;
    object->creator = caller.thread.id;
    object->commands_before = model.commands;
    model.objects.add(object);
    if (object->type == Type::queue) model.add_queue(static_cast<Queue*>(object.get()));
    if (Memory* memory = as_memory(*object); memory && memory->storage) ++memory->storage->live_objects;
    leaks_.created(*object);
    recorder.created(caller, *object);
    if (object->type != Type::event) failures.created(object->type);
}

void Checker::give_storage(Memory& object, Range backing) {
    object.storage = make<Storage>();
    Storage& storage = *object.storage;
    storage.noun = object.noun;
    storage.created = object.created;
    storage.serial = object.serial;
    storage.image = object.image;
    storage.kernels_may_share = object.type == Type::allocation;
    storage.live_objects = 1;
    storage.host_memory = backing;
    if (!backing.empty()) host_pointers.created(object.storage);
}

void Checker::user_event_created(const Caller& caller, const Ref<Event>& event) {
    event->noun = "user event";
    created(caller, event);
    event->user_event = make<UserEventState>();
    event->user_event->created = caller.site;
    event->user_event->serial = event->serial;
    event->position = position_of(event->user_event);
}

void Checker::retain(const Caller& caller, Object& object) {
    model.objects.retain(object, caller.site);
    recorder.changed(caller, object, protocol::Change::What::retained);
}

void Checker::let_go(const Caller& caller, Object& object) {
    if (object.origin == Object::Origin::created && object.references == 1) {
        if (object.type != Type::allocation) user_events_.last_released(object, caller.site);
        Memory* memory = as_memory(object);
        if (memory && memory->storage && !object.was_let_go) {
            host_memory.released(*memory);
            mappings_.last_released(*memory, caller.site);
            if (--memory->storage->live_objects == 0) host_pointers.abandoned(*memory->storage);
        }
        leaks_.last_released(object);
    }
    const Ref<Object> kept = &object;
    model.objects.release(object, caller.site);
    recorder.changed(caller, object, protocol::Change::What::released);
}

bool Checker::release(Caller& caller, Handle handle, Type type) {
    const auto [object, forward] = handles.release(caller, handle, type);
    if (!object) return forward;
    if (type == Type::queue) flush(caller, static_cast<Queue&>(*object));
    let_go(caller, *object);
    return forward;
}

void Checker::free_allocation(Caller& caller, Handle context, std::uint64_t address, bool waits) {
    const Object* owner = handles.use(caller, context, Type::context);
    Allocation* allocation =
        owner && caller.refusal == 0 ? handles.allocation_to_free(caller, address, owner) : nullptr;
    if (!allocation) return;

    const AccessHistory& history = allocation->storage->history;
    if (waits) {
        while (const Position pending = history.pending()) synchronize(caller.thread, pending, caller.site);
    } else if (const Position pending = history.pending(); pending && !allocation->freed_by_callback) {
        const bool polled = pending.at.seen_complete();
        findings.report({polled ? Fault::poll_orders_host : Fault::freed_under_command,
                         {{Role::freed, caller.site},
                          findings.command(Role::enqueued, pending.at),
                          Findings::creation(*allocation)},
                         polled ? "freed" : with_article(allocation->noun)});
    }
    host_memory.forget(allocation->addresses());
    if (!allocation->freed_by_callback) host_pointers.freed(allocation->addresses(), caller.site, true);
    let_go(caller, *allocation);
}

void Checker::memory_deleted(const Thread& thread, Storage& storage, SiteId callback) {
    // An object is deleted only once its commands are over, so programs take this as their signal.
    while (const Position pending = storage.history.pending()) synchronize(thread, pending, callback);
    host_pointers.deleted(storage);
}

bool Checker::watches_host_memory(Range memory) {
    return host_memory.watches(memory) || host_pointers.watches(memory);
}

void Checker::host_memory_freed(Range memory, SiteId site) {
    host_memory.freed(memory, site);
    host_pointers.freed(memory, site, false);
}

}  // namespace cleat::rules
