#include "platform/unwind.hpp"

#include <unwind.h>

#include "platform/cpu.hpp"
#include "platform/region.hpp"

namespace cleat::platform {

Stack unwind(const void* frame) {
    struct Walk {
        std::uintptr_t from;
        Stack stack;
    } walk{address_of(frame), {}};
    const auto visit = [](_Unwind_Context* context, void* state) {
        auto& [from, stack] = *static_cast<Walk*>(state);
        // For a frame, the unwinder gives the stack pointer with which it called the next one.
        const std::uintptr_t stack_pointer = _Unwind_GetCFA(context);
        if (stack.empty() && stack_pointer < from) return _URC_NO_REASON;

        int interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
        if (address == 0) return _URC_END_OF_STACK;
        const std::uintptr_t* slot = return_slot(reinterpret_cast<const void*>(stack_pointer));
        stack.push_back({address, !interrupted && *slot == address ? slot : nullptr, interrupted != 0});
        return stack.size() < Stack::static_capacity ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(visit, &walk);
    return walk.stack;
}

}  // namespace cleat::platform
