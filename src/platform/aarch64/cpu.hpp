#pragma once

#include <elf.h>

#include <cstdint>

namespace cleat::platform {

inline constexpr char processor_name[] = "aarch64";

/// A call leaves its return address in a register, and the callee saves that anywhere in its frame.
inline constexpr std::uint64_t bytes_pushed_by_call = 0;

/// With -mbranch-protection, a saved return address has a signature in its upper bits.
inline std::uintptr_t without_signature(std::uintptr_t address) {
    register std::uintptr_t link asm("x30") = address;
    asm("hint #7" : "+r"(link));  // xpaclri, which processors without signatures pass over.
    return link;
}

/// Where the checker returns to, given the stack pointer with which it was called.
///
/// A tail call moves the saved address, so this follows the checker's frame pointers to the outermost one.
[[gnu::always_inline]] inline std::uintptr_t return_address(const void* frame) {
    struct FrameRecord {
        const FrameRecord* callers;
        std::uintptr_t link;
    };
    const auto* record = static_cast<const FrameRecord*>(__builtin_frame_address(0));
    // The program may use its frame pointer for anything.
    while (record->callers > record && record->callers < frame) record = record->callers;
    return without_signature(record->link);
}

/// Where the unwinder has read a frame's address, given its context and that frame's stack pointer.
inline const std::uintptr_t* return_slot(const void* unwinder, std::uintptr_t /*stack_pointer*/) {
    // No function tells it. libgcc's context starts with the places of the saved registers.
    constexpr int link_register = 30;
    return static_cast<const std::uintptr_t* const*>(unwinder)[link_register];
}

/// Most cores treat `yield` as nothing.
inline void pause_in_spin() { asm volatile("isb"); }

/// Linux has keys for the newest processors, but cannot stop a thread's system calls for them.
inline constexpr bool may_have_keys = false;

inline constexpr std::uint32_t call_relocation = R_AARCH64_JUMP_SLOT;
inline constexpr std::uint32_t copy_relocation = R_AARCH64_COPY;
inline constexpr char dlsym_version[] = "GLIBC_2.34";

/// Their numbers in DWARF.
inline constexpr unsigned frame_pointer_register = 29;
inline constexpr unsigned stack_pointer_register = 31;

}  // namespace cleat::platform
