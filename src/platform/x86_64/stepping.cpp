// The processor steps by itself, while its trap flag is set.
#include "platform/stepping.hpp"

#include <array>

namespace cleat::platform::stepping {
namespace {

constexpr greg_t trap_flag = 0x100;

/// It goes round the red zone, which its caller may be using.
void set_trap_flag(bool is_set) {
    asm volatile(
        "lea -128(%%rsp), %%rsp; pushfq; andq %0, (%%rsp); orq %1, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
        :
        : "i"(~trap_flag), "r"(is_set ? trap_flag : 0)
        : "memory", "cc");
}

}  // namespace

std::span<const int> signals() {
    static constexpr std::array all{SIGTRAP};
    return all;
}

bool prepare_thread() { return true; }
void thread_ends() {}

void start() { set_trap_flag(true); }

bool stop() {
    set_trap_flag(false);
    return true;
}

bool arrive(int signal, const siginfo_t& info, ucontext_t& /*context*/) {
    return signal == SIGTRAP && info.si_code == TRAP_TRACE;
}

Step step(ucontext_t& context) {
    context.uc_mcontext.gregs[REG_EFL] |= trap_flag;
    return Step::begun;
}

void run_freely(ucontext_t& context) { context.uc_mcontext.gregs[REG_EFL] &= ~trap_flag; }

}  // namespace cleat::platform::stepping
