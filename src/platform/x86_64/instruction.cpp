#include "platform/instruction.hpp"

#include <Zydis/Zydis.h>

#include <span>

namespace cleat::platform {
namespace {

/// Of a 64-bit general register; 0 for none.
std::uint64_t value_of(ZydisRegister name, const ucontext_t& context) {
    constexpr std::array places{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    const auto number = static_cast<std::size_t>(name - ZYDIS_REGISTER_RAX);
    return number < places.size() ? context.uc_mcontext.gregs[places[number]] : 0;
}

bool touches_nothing(const ZydisDecodedInstruction& decoded, const ucontext_t& context) {
    constexpr ZydisInstructionAttributes repeated =
        ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    const ZydisInstructionCategory category = decoded.meta.category;
    return category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH ||
           category == ZYDIS_CATEGORY_PREFETCHWT1 || decoded.address_width != 64 ||
           ((decoded.attributes & repeated) != 0 && context.uc_mcontext.gregs[REG_RCX] == 0);
}

}  // namespace

std::uint64_t program_counter(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }

SystemCall system_call_in(const ucontext_t& context) {
    const auto value = [&](int place) -> std::uint64_t { return context.uc_mcontext.gregs[place]; };
    return {context.uc_mcontext.gregs[REG_RAX],
            {value(REG_RDI), value(REG_RSI), value(REG_RDX), value(REG_R10), value(REG_R8), value(REG_R9)}};
}

Instruction next_instruction(const ucontext_t& context) {
    const std::uint64_t at = program_counter(context);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, reinterpret_cast<const void*>(at),
                                           ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded, operands)) ||
        touches_nothing(decoded, context))
        return {};

    Instruction result{.is_system_call = decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL};
    auto* access = result.accesses.begin();
    for (const ZydisDecodedOperand& operand : std::span{operands, decoded.operand_count}) {
        const ZydisDecodedOperandMem& memory = operand.mem;
        // A push names the stack pointer, though it writes below that.
        const bool is_push =
            operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && memory.base == ZYDIS_REGISTER_RSP;
        if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || memory.type != ZYDIS_MEMOP_TYPE_MEM || is_push ||
            memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS ||
            access == result.accesses.end())
            continue;
        const std::uint64_t base =
            memory.base == ZYDIS_REGISTER_RIP ? at + decoded.length : value_of(memory.base, context);
        const std::uint64_t address =
            base + (value_of(memory.index, context) * memory.scale) + memory.disp.value;
        *access = {{address, address + (operand.size / 8)},
                   (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0};
        result.reads_vector = access->bytes.size() >= 16 && !access->writes;
        ++access;
    }
    return result;
}

}  // namespace cleat::platform
