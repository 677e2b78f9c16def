#pragma once

#include <elf.h>

#include <cstdint>

namespace cleat::platform {

/// Where the return address lies, given the stack pointer with which a function was called.
inline const std::uintptr_t* return_slot(const void* frame) {
    return static_cast<const std::uintptr_t*>(frame) - 1;
}

inline void pause_in_spin() { __builtin_ia32_pause(); }

inline constexpr std::uint32_t call_relocation = R_X86_64_JUMP_SLOT;
inline constexpr std::uint32_t copy_relocation = R_X86_64_COPY;
inline constexpr char dlsym_version[] = "GLIBC_2.34";

}  // namespace cleat::platform
