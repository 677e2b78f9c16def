#pragma once

#include "check/findings/findings.hpp"
#include "check/model/model.hpp"
#include "check/model/records.hpp"

namespace cleat::rules {

/// use-after-release, invalid-handle and svm-misuse: judges each handle that a call is given.
///
/// Each lookup gives null for a null or unusable handle, and sets the caller's refusal if forwarding
/// it would hand the driver a dangling pointer.
class Handles {
public:
    Handles(Model& model, Findings& findings) : model_{model}, findings_{findings} {}

    Object* use(Caller& caller, Handle handle, Type type) {
        if (!handle) return nullptr;
        Object* object = find_held(handle, type);
        if (!object || (caller.platform && caller.platform != object->platform))
            return use_doubtful(caller, handle, type);
        caller.platform = object->platform;
        return object;
    }

    template <class T>
    T* use(Caller& caller, Handle handle) {
        return static_cast<T*>(use(caller, handle, T::tag));
    }

    struct Release {
        Object* object = nullptr;  ///< Null if there is no reference to drop.
        bool forward = true;       ///< An extra release is not forwarded: it would free a live object.
    };
    Release release(Caller& caller, Handle handle, Type type) {
        Object* object = find_held(handle, type);
        return object ? Release{object} : release_doubtful(caller, handle, type);
    }

    /// A query returned this handle, with no reference.
    void borrow(Handle handle, Type type);

    /// The live allocation that a command or an argument points into.
    Allocation* use_allocation(Caller& caller, std::uint64_t address, const Object* context,
                               bool must_be_shared);
    /// The allocation that a free ends.
    Allocation* allocation_to_free(Caller& caller, std::uint64_t address, const Object* context);

private:
    Object* find_held(Handle handle, Type type) const {
        Object* object = model_.objects.find(handle);
        return object && object->type == type && object->references > 0 ? object : nullptr;
    }
    [[gnu::noinline]] Object* use_doubtful(Caller& caller, Handle handle, Type type);
    [[gnu::noinline]] Release release_doubtful(Caller& caller, Handle handle, Type type);
    Object* identify(Caller& caller, Handle handle, Type type);
    void report_dead(Caller& caller, const Object& object, Fault fault, Role role);
    void check_context(Caller& caller, const Allocation& allocation, const Object* context);

    Model& model_;
    Findings& findings_;
};

}  // namespace cleat::rules
