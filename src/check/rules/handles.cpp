#include "check/rules/handles.hpp"

#include <CL/cl_ext.h>

namespace cleat::rules {
namespace {

cl_int invalid(Type type) {
    switch (type) {
        case Type::platform: return CL_INVALID_PLATFORM;
        case Type::device: return CL_INVALID_DEVICE;
        case Type::context: return CL_INVALID_CONTEXT;
        case Type::queue: return CL_INVALID_COMMAND_QUEUE;
        case Type::memory: return CL_INVALID_MEM_OBJECT;
        case Type::sampler: return CL_INVALID_SAMPLER;
        case Type::program: return CL_INVALID_PROGRAM;
        case Type::kernel: return CL_INVALID_KERNEL;
        case Type::event: return CL_INVALID_EVENT;
        case Type::command_buffer: return CL_INVALID_COMMAND_BUFFER_KHR;
        case Type::allocation: break;
    }
    return CL_INVALID_VALUE;
}

void refuse(Caller& caller, Type type) {
    if (caller.refusal == CL_SUCCESS) caller.refusal = invalid(type);
}

Object::Origin unseen_origin(Type type) {
    return type == Type::platform || type == Type::device ? Object::Origin::permanent
                                                          : Object::Origin::foreign;
}

bool is_unheld(const Object& object) {
    return object.origin == Object::Origin::created && object.references <= 0;
}

}  // namespace

Object* Handles::identify(Caller& caller, Handle handle, Type type) {
    if (!handle) return nullptr;
    Object* object = model_.objects.find_even_released(handle, type);
    if (object && object->type == type && object->references > 0) return object;

    // Unless the old object's address was kept from reuse, an unseen call may have made a new one there.
    const bool may_be_new = model_.has_blind_spot && object && object->references <= 0 &&
                            (object->origin == Object::Origin::foreign
                                 ? object->type != type
                                 : is_unheld(*object) && model_.host.fate(handle) == Host::Fate::unknown);
    if (may_be_new || (!object && model_.has_blind_spot)) {
        return &model_.objects.adopt(handle, type, unseen_origin(type));
    }
    if (object && object->type == type) return object;

    Draft draft{Fault::unknown_handle, {{Role::used, caller.site}}, std::string{noun_of(type)}};
    draft.numbers[0] = static_cast<std::int64_t>(address_of(handle));
    if (object) {
        draft.fault = Fault::wrong_type_handle;
        draft.subject = with_article(object->noun) + " in place of " + with_article(noun_of(type));
        draft.parts.push_back(Findings::creation(*object));
    }
    findings_.report(draft);
    refuse(caller, type);
    return nullptr;
}

Object* Handles::use_doubtful(Caller& caller, Handle handle, Type type) {
    Object* object = identify(caller, handle, type);
    if (!object) return nullptr;

    if (is_unheld(*object)) {
        const bool lent =
            object == caller.thread.callback.event || (object->queried && !model_.objects.gone(*object));
        if (!lent) report_dead(caller, *object, Fault::use_after_release, Role::used);
        if (!lent && model_.objects.gone(*object)) {
            refuse(caller, type);
            return nullptr;
        }
    }
    if (!caller.platform) caller.platform = object->platform;
    if (object->platform && object->platform != caller.platform) {
        findings_.report({Fault::wrong_platform_handle,
                          {{Role::used, caller.site}, Findings::creation(*object)},
                          std::string{object->noun}});
        caller.at_fault = true;
    }
    return object;
}

Handles::Release Handles::release_doubtful(Caller& caller, Handle handle, Type type) {
    Object* object = identify(caller, handle, type);
    if (!object || !is_unheld(*object)) return {object, caller.refusal == CL_SUCCESS};
    report_dead(caller, *object, Fault::release_after_release, Role::released);
    if (model_.objects.gone(*object)) refuse(caller, type);
    return {nullptr, false};
}

void Handles::report_dead(Caller& caller, const Object& object, Fault fault, Role role) {
    Draft draft{fault, {{role, caller.site, {}, 0, object.serial}}, std::string{object.noun}};
    Findings::add_history(draft, object);
    findings_.report(draft);
    caller.at_fault = true;
}

void Handles::borrow(Handle handle, Type type) {
    if (!handle) return;
    Object* object = model_.objects.find(handle);
    if (!object || object->type != type) object = &model_.objects.adopt(handle, type, unseen_origin(type));
    object->queried = true;
}

Allocation* Handles::use_allocation(Caller& caller, std::uint64_t address, const Object* context,
                                    bool must_be_shared) {
    Allocation* allocation = model_.objects.allocation_at(address);
    if (!allocation) return nullptr;
    if (allocation->references > 0) {
        check_context(caller, *allocation, context);
        return allocation;
    }
    // The address may belong to ordinary memory by now, which some devices can use too.
    const bool still_dead =
        model_.host.fate(allocation->handle) != Host::Fate::unknown ||
        (must_be_shared && !model_.has_blind_spot && address == address_of(allocation->handle));
    if (still_dead && !allocation->freed_by_callback) {
        report_dead(caller, *allocation, Fault::svm_used_after_free, Role::used);
    }
    return nullptr;
}

Allocation* Handles::allocation_to_free(Caller& caller, std::uint64_t address, const Object* context) {
    Allocation* allocation = model_.objects.allocation_at(address);
    const bool live = allocation && allocation->references > 0;
    if (live && address == address_of(allocation->handle)) {
        check_context(caller, *allocation, context);
        return allocation;
    }
    if (address == 0 || (!live && model_.has_blind_spot)) return nullptr;

    Draft draft{Fault::svm_bad_free, {{Role::freed, caller.site}}, "a pointer that no allocation returned"};
    if (allocation) {
        draft.subject =
            live ? "a pointer into the middle of an allocation" : "an allocation that was already freed";
        Findings::add_history(draft, *allocation);
    }
    findings_.report(draft);
    refuse(caller, Type::allocation);
    return nullptr;
}

void Handles::check_context(Caller& caller, const Allocation& allocation, const Object* context) {
    if (!context || !allocation.parent || allocation.parent == context) return;
    findings_.report({Fault::svm_other_context,
                      {{Role::used, caller.site}, Findings::creation(allocation)},
                      std::string{allocation.noun}});
    caller.at_fault = true;
}

}  // namespace cleat::rules
