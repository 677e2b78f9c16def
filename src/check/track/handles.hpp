#pragma once

#include "check/model/model.hpp"
#include "check/track/listener.hpp"

namespace cleat::rules {

/// Looks up the handles and addresses that calls are given. A lookup gives null for a null or unusable one.
class HandleTracker {
public:
    HandleTracker(Model& model, Listener& rules) : model_{model}, rules_{rules} {}

    Object* use(Caller& caller, Handle handle, Type type, HandleUse how = HandleUse::argument) {
        if (!handle) return nullptr;
        Object* object = find_held(handle, type);
        if (!object || (caller.platform && caller.platform != object->platform))
            return use_doubtful(caller, handle, type, how);
        caller.platform = object->platform;
        return object;
    }

    template <class T>
    T* use(Caller& caller, Handle handle, HandleUse how = HandleUse::argument) {
        return static_cast<T*>(use(caller, handle, T::tag, how));
    }

    /// Null if there is no reference to drop.
    Object* to_release(const Caller& caller, Handle handle, Type type) {
        Object* object = find_held(handle, type);
        return object ? object : release_doubtful(caller, handle, type);
    }

    /// A query returned this handle, with no reference.
    void queried(Handle handle, Type type);
    /// The driver gave this handle in a way that leaves its count unknown.
    void adopt(Handle handle, Type type) { model_.objects.adopt(handle, type, Object::Origin::foreign); }

    /// The live allocation that a command or an argument points into.
    Allocation* use_allocation(const Caller& caller, std::uint64_t address, const Object* context,
                               bool must_be_shared);
    /// The allocation that a free ends. A callback may free anything, so with one nothing else is wrong.
    Allocation* allocation_to_free(const Caller& caller, std::uint64_t address, const Object* context,
                                   bool by_callback);

private:
    Object* find_held(Handle handle, Type type) const {
        Object* object = model_.objects.find(handle);
        return object && object->type == type && object->references > 0 ? object : nullptr;
    }
    [[gnu::noinline]] Object* use_doubtful(Caller& caller, Handle handle, Type type, HandleUse how);
    [[gnu::noinline]] Object* release_doubtful(const Caller& caller, Handle handle, Type type);
    Object* identify(const Caller& caller, Handle handle, Type type, HandleUse how);
    void check_context(const Caller& caller, const Allocation& allocation, const Object* context);

    Model& model_;
    Listener& rules_;
};

}  // namespace cleat::rules
