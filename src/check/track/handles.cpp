#include "check/track/handles.hpp"

namespace cleat::rules {

namespace {

Object::Origin unseen_origin(Type type) {
    return type == Type::platform || type == Type::device ? Object::Origin::permanent
                                                          : Object::Origin::foreign;
}

bool is_unheld(const Object& object) {
    return object.origin == Object::Origin::created && object.references <= 0;
}

}  // namespace

Object* HandleTracker::identify(const Caller& caller, Handle handle, Type type, HandleUse how) {
    if (!handle) return nullptr;
    Object* object = model_.objects.find_even_released(handle, type);
    if (object && object->type == type && object->references > 0) return object;

    // Unless the old object's address was kept from reuse, an unseen call may have made a new one there.
    const bool may_be_new = model_.has_blind_spot && object && object->references <= 0 &&
                            (object->origin == Object::Origin::foreign
                                 ? object->type != type
                                 : is_unheld(*object) && model_.host.fate(handle) == Host::Fate::unknown);
    if (may_be_new || (!object && model_.has_blind_spot))
        return &model_.objects.adopt(handle, type, unseen_origin(type));
    if (object && object->type == type) return object;
    rules_.on(UnknownHandle{caller, handle, type, how, object});
    return nullptr;
}

Object* HandleTracker::use_doubtful(Caller& caller, Handle handle, Type type, HandleUse how) {
    Object* object = identify(caller, handle, type, how);
    if (!object) return nullptr;

    if (is_unheld(*object) && object != caller.thread.callback.event) {
        const bool gone = model_.objects.gone(*object);
        if (gone || !object->queried) rules_.on(ReleasedHandle{caller, *object, how, gone});
        if (gone) return nullptr;
    }
    if (!caller.platform) caller.platform = object->platform;
    if (object->platform && object->platform != caller.platform) rules_.on(ForeignHandle{caller, *object});
    return object;
}

Object* HandleTracker::release_doubtful(const Caller& caller, Handle handle, Type type) {
    Object* object = identify(caller, handle, type, HandleUse::release);
    if (!object || !is_unheld(*object)) return object;
    rules_.on(ReleasedHandle{caller, *object, HandleUse::release, model_.objects.gone(*object)});
    return nullptr;
}

void HandleTracker::queried(Handle handle, Type type) {
    if (!handle) return;
    Object* object = model_.objects.find(handle);
    if (!object || object->type != type) object = &model_.objects.adopt(handle, type, unseen_origin(type));
    object->queried = true;
}

Allocation* HandleTracker::use_allocation(const Caller& caller, std::uint64_t address, const Object* context,
                                          bool must_be_shared) {
    Allocation* allocation = model_.objects.allocation_at(address);
    if (!allocation) return nullptr;
    if (allocation->references > 0) {
        check_context(caller, *allocation, context);
        return allocation;
    }
    // The address may belong to ordinary memory by now, which transfers and some devices can use too.
    const bool only_shared_will_do = must_be_shared && !model_.has_blind_spot && !model_.has_system_svm;
    const bool still_dead = (only_shared_will_do && address == address_of(allocation->handle)) ||
                            model_.host.is_dead_memory(address);
    if (still_dead && !allocation->freed_by_callback) rules_.on(FreedAllocationUsed{caller, *allocation});
    return nullptr;
}

Allocation* HandleTracker::allocation_to_free(const Caller& caller, std::uint64_t address,
                                              const Object* context, bool by_callback) {
    Allocation* allocation = model_.objects.allocation_at(address);
    const bool live = allocation && allocation->references > 0;
    if (live && address == address_of(allocation->handle)) {
        check_context(caller, *allocation, context);
        return allocation;
    }
    const bool may_be_right = by_callback ? live || !allocation || !model_.host.is_dead_memory(address)
                                          : !live && model_.has_blind_spot;
    if (address != 0 && !may_be_right) rules_.on(UnknownFree{caller, allocation});
    return nullptr;
}

void HandleTracker::check_context(const Caller& caller, const Allocation& allocation, const Object* context) {
    if (context && allocation.parent && allocation.parent != context)
        rules_.on(ForeignAllocation{caller, allocation});
}

}  // namespace cleat::rules
