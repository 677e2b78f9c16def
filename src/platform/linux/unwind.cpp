#include "platform/unwind.hpp"

#include <unwind.h>

#include <utility>

#include "platform/cpu.hpp"
#include "platform/region.hpp"

namespace cleat::platform {

Stack unwind(const void* frame) {
    struct Walk {
        std::uintptr_t from;
        std::uintptr_t below;
        Stack stack;
    } walk{address_of(frame), 0, {}};
    const auto visit = [](_Unwind_Context* context, void* state) {
        auto& [from, below, stack] = *static_cast<Walk*>(state);
        // For a frame, the unwinder gives the stack pointer with which it called the next one.
        const std::uintptr_t stack_pointer = _Unwind_GetCFA(context);
        const Range callee{std::exchange(below, stack_pointer), stack_pointer};
        if (stack.empty() && stack_pointer < from) return _URC_NO_REASON;

        int interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
        if (address == 0) return _URC_END_OF_STACK;
        const std::uintptr_t* slot = return_slot(context, stack_pointer);
        const bool is_saved =
            !interrupted && callee.contains(address_of(slot)) && without_signature(*slot) == address;
        stack.push_back({address, is_saved ? slot : nullptr, stack_pointer, interrupted != 0});
        return stack.size() < Stack::static_capacity ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(visit, &walk);
    return walk.stack;
}

std::optional<bool> has_returned(const std::uintptr_t* slot, std::uintptr_t anchor) {
    struct Search {
        const std::uintptr_t* slot;
        std::uintptr_t anchor;
        std::optional<bool> has_returned;
    } search{slot, anchor, std::nullopt};
    const auto visit = [](_Unwind_Context* context, void* state) {
        auto& own = *static_cast<Search*>(state);
        const std::uintptr_t stack_pointer = _Unwind_GetCFA(context);
        if (return_slot(context, stack_pointer) == own.slot) {
            own.has_returned = false;
        } else if (stack_pointer == own.anchor) {
            own.has_returned = true;
        }
        return own.has_returned.has_value() ? _URC_END_OF_STACK : _URC_NO_REASON;
    };
    _Unwind_Backtrace(visit, &search);
    return search.has_returned;
}

}  // namespace cleat::platform
