// Only a debugger may have this processor step. So a copy of each instruction runs in a table of the thread's
// own, with a breakpoint after it, and the instructions that depend on their place are emulated.
//
// A signal handler of the program's can interrupt a step and begin steps of its own. Therefore the way back
// is kept with the copy, or on the stack, and never in a variable of the thread.
#include "platform/stepping.hpp"

#include <sys/mman.h>

#include <array>
#include <utility>

#include "platform/aarch64/displaced_code.hpp"
#include "platform/aarch64/encoding.hpp"
#include "platform/cpu.hpp"
#include "platform/region.hpp"

// `step` knows the first two by their addresses. A system call runs in the third, whose unwinding rules lead
// back to the program: a thread that waits in one may be cancelled, or looked at with a debugger.
asm(R"(
    .pushsection .text
    .balign 4
    .macro cleat_function name
    .globl \name
    .hidden \name
    .type \name, %function
\name:
    .cfi_startproc
    .endm

    cleat_function cleat_start_stepping
    brk #0
    ret
    .cfi_endproc

    cleat_function cleat_stop_stepping
    mov w0, #0
    ret
    .cfi_endproc

    cleat_function cleat_stepped_system_call
    .cfi_def_cfa sp, 16
    .cfi_return_column x16
    .cfi_offset x16, -16
    nop
    svc #0
    brk #0
    .cfi_endproc
    .popsection
)");

extern "C" {
[[gnu::visibility("hidden")]] void cleat_start_stepping();
[[gnu::visibility("hidden")]] bool cleat_stop_stepping();
[[gnu::visibility("hidden")]] void cleat_stepped_system_call();
}

namespace cleat::platform::stepping {
namespace {

constexpr std::uint64_t instruction_bytes = 4;
constexpr unsigned link_register = 30;
constexpr std::uint64_t stack_alignment = 16;

/// Its pages are only touched where there are copies.
using Table = std::array<DisplacedCode, 1 << 15>;
[[gnu::tls_model("initial-exec")]] constinit thread_local Table* table = nullptr;

template <class Function>
std::uint64_t place_of(Function* function) {
    return reinterpret_cast<std::uint64_t>(function);
}

/// Past the first instruction, since an unwinder looks up the address before the one that it is given.
std::uint64_t place_of_system_call() { return place_of(cleat_stepped_system_call) + instruction_bytes; }

/// An emulated call would be missing from a Guarded Control Stack.
bool has_shadow_stack() {
    register std::uint64_t lacks asm("x16") = 1;
    asm volatile("hint #40" : "+r"(lacks));  // chkfeat
    return lacks == 0;
}

void emulate(Encoding code, ucontext_t& context) {
    auto& state = context.uc_mcontext;
    const std::uint64_t next = state.pc + instruction_bytes;
    if (code.matches(0x1f00'0000, 0x1000'0000)) {
        const std::int64_t offset = (code.signed_bits(5, 19) * 4) + code.bits(29, 2);
        constexpr std::uint64_t page = 4096;
        if (const unsigned target = code.bits(0, 5); target != 31)
            state.regs[target] = code.bit(31) ? (state.pc / page + offset) * page : state.pc + offset;
        state.pc = next;
    } else if (code.matches(0x7c00'0000, 0x1400'0000)) {
        state.pc += code.signed_bits(0, 26) * instruction_bytes;
        if (code.bit(31)) state.regs[link_register] = next;
    } else {
        const bool authenticates = code.bit(11);
        const bool returns = code.bits(21, 2) == 2;
        const std::uint64_t target =
            general_register(context, authenticates && returns ? link_register : code.bits(5, 5));
        state.pc = authenticates ? without_signature(target) : target;
        if (code.bit(21)) state.regs[link_register] = next;
    }
}

/// A copy is displaced only when its neighbourhood is full, since an interrupted step may return to it.
DisplacedCode& slot_for(std::uint64_t origin) {
    constexpr std::size_t most_probes = 16;
    constexpr std::size_t stride = 4099;
    const std::size_t first = origin / instruction_bytes;
    for (std::size_t probe = 0; probe < most_probes; ++probe) {
        DisplacedCode& slot = (*table)[(first + (probe * stride)) % table->size()];
        if (slot.origin == origin || slot.origin == 0) return slot;
    }
    return (*table)[first % table->size()];
}

}  // namespace

std::span<const int> signals() {
    // The program must find a fault of its own at the true instruction.
    static constexpr std::array all{SIGTRAP, SIGSEGV, SIGBUS, SIGILL};
    return all;
}

bool prepare_thread() {
    if (has_shadow_stack()) return false;
    if (table) return true;
    void* memory = mmap(nullptr, sizeof(Table), PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) table = static_cast<Table*>(memory);
    return table != nullptr;
}

void thread_ends() {
    if (table) munmap(std::exchange(table, nullptr), sizeof(Table));
}

void start() { cleat_start_stepping(); }
bool stop() { return cleat_stop_stepping(); }

bool arrive(int signal, const siginfo_t& info, ucontext_t& context) {
    auto& state = context.uc_mcontext;
    const bool is_breakpoint = signal == SIGTRAP && info.si_code == TRAP_BRKPT;
    if (is_breakpoint && state.pc == place_of(cleat_start_stepping)) {
        state.pc += instruction_bytes;
        return true;
    }
    if (const std::uint64_t offset = state.pc - place_of_system_call(); offset <= instruction_bytes) {
        state.pc = *reinterpret_cast<const std::uint64_t*>(state.sp) - instruction_bytes + offset;
        state.sp += stack_alignment;
        return is_breakpoint;
    }
    const std::uint64_t offset = state.pc - address_of(table);
    if (!table || offset >= sizeof(Table)) return false;
    const DisplacedCode& copy = (*table)[offset / sizeof copy];
    const std::uint64_t index = offset % sizeof copy / instruction_bytes;
    const bool is_exit = index >= copy.length;
    state.pc = is_exit ? copy.exits[index - copy.length] : copy.origin + (index * instruction_bytes);
    return is_breakpoint && is_exit;
}

Step step(ucontext_t& context) {
    auto& state = context.uc_mcontext;
    if (state.pc == place_of(cleat_stop_stepping)) {
        state.regs[0] = 1;
        state.pc = state.regs[link_register];
        return Step::begun;
    }
    if (state.pc == place_of(cleat_start_stepping)) {
        state.pc += instruction_bytes;
        return Step::done;
    }
    const Encoding code = Encoding::at(state.pc);
    if (needs_emulation(code.word)) {
        emulate(code, context);
        return Step::done;
    }
    if (code.is_system_call()) {
        // There is no red zone.
        state.sp -= stack_alignment;
        *reinterpret_cast<std::uint64_t*>(state.sp) = state.pc + instruction_bytes;
        state.pc = place_of_system_call();
        return Step::begun;
    }
    const std::optional<DisplacedCode> copy = displace(state.pc);
    if (!copy) return Step::impossible;
    DisplacedCode& slot = slot_for(state.pc);
    if (slot != *copy) {
        slot = *copy;
        __builtin___clear_cache(reinterpret_cast<char*>(slot.words.begin()),
                                reinterpret_cast<char*>(slot.words.end()));
    }
    state.pc = address_of(&slot);
    return Step::begun;
}

void run_freely(ucontext_t& /*context*/) {}

}  // namespace cleat::platform::stepping
