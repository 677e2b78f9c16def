#include "platform/protection_keys.hpp"

#include <cpuid.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

namespace cleat::platform::protection_keys {
namespace {

constexpr unsigned key_register_component = 9;
constinit unsigned key_register_offset = 0;

}  // namespace

int allocate() {
    unsigned unused = 0;
    __get_cpuid_count(0xd, key_register_component, &unused, &key_register_offset, &unused, &unused);
    return std::max(pkey_alloc(0, 0), 0);
}

void allow_all() { asm volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory"); }

/// Reaches the thread's key rights in the kernel's saved state, from which they are restored.
void set_right_on_return(ucontext_t& context, int key, bool allowed) {
    constexpr std::size_t components_offset = 512;
    auto* state = reinterpret_cast<char*>(context.uc_mcontext.fpregs);
    auto& components = *reinterpret_cast<std::uint64_t*>(state + components_offset);
    auto& rights = *reinterpret_cast<std::uint32_t*>(state + key_register_offset);
    if ((components & (1U << key_register_component)) == 0) rights = 0;
    components |= 1U << key_register_component;
    const std::uint32_t denial = static_cast<std::uint32_t>(PKEY_DISABLE_ACCESS) << (2 * key);
    rights = allowed ? rights & ~denial : rights | denial;
}

bool fault_was_write(const ucontext_t& context) {
    constexpr greg_t write_fault = 2;
    return (context.uc_mcontext.gregs[REG_ERR] & write_fault) != 0;
}

void repeat_system_call(ucontext_t& context, long number) {
    constexpr int syscall_instruction_bytes = 2;
    context.uc_mcontext.gregs[REG_RIP] -= syscall_instruction_bytes;
    context.uc_mcontext.gregs[REG_RAX] = number;
}

}  // namespace cleat::platform::protection_keys
