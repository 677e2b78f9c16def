#pragma once

#include <elf.h>

#include <cstdint>

namespace cleat::platform {

inline constexpr char processor_name[] = "x86-64";

/// The return address.
inline constexpr std::uint64_t bytes_pushed_by_call = 8;

inline std::uintptr_t without_signature(std::uintptr_t address) { return address; }

/// Where the checker returns to, given the stack pointer with which it was called.
inline std::uintptr_t return_address(const void* frame) {
    return static_cast<const std::uintptr_t*>(frame)[-1];
}

/// Where the unwinder has read a frame's address, given its context and that frame's stack pointer.
inline const std::uintptr_t* return_slot(const void* /*unwinder*/, std::uintptr_t stack_pointer) {
    return reinterpret_cast<const std::uintptr_t*>(stack_pointer - bytes_pushed_by_call);
}

inline void pause_in_spin() { __builtin_ia32_pause(); }

inline constexpr bool may_have_keys = true;

inline constexpr std::uint32_t call_relocation = R_X86_64_JUMP_SLOT;
inline constexpr std::uint32_t copy_relocation = R_X86_64_COPY;
inline constexpr char dlsym_version[] = "GLIBC_2.34";

/// Their numbers in DWARF.
inline constexpr unsigned frame_pointer_register = 6;
inline constexpr unsigned stack_pointer_register = 7;

}  // namespace cleat::platform
