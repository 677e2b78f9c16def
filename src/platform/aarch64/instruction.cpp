#include "platform/instruction.hpp"

#include <csignal>

#include "platform/aarch64/encoding.hpp"

namespace cleat::platform {
namespace {

using Access = Instruction::Access;
constexpr unsigned stack_pointer = 31;

Access access_at(std::uint64_t address, std::uint64_t bytes, bool writes) {
    return {{address, address + bytes}, writes};
}

/// Exclusive and ordered accesses, and compare-and-swap.
Access ordered_access(Encoding code, std::uint64_t base) {
    const unsigned size = code.bits(30, 2);
    if (!code.bit(21)) return access_at(base, 1U << size, !code.bit(22));
    if (code.is_exclusive()) return access_at(base, 2U << size, !code.bit(22));
    return access_at(base, (code.bit(23) ? 1U : 8U) << size, true);
}

/// LD1 to LD4, and their stores.
Access structure_access(Encoding code, std::uint64_t base) {
    const bool writes = !code.bit(22);
    if (!code.bit(24)) {
        constexpr std::array<unsigned, 16> registers{4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
        return access_at(base, registers[code.bits(12, 4)] << (code.bit(30) ? 4 : 3), writes);
    }
    const unsigned elements = (code.bits(13, 1) * 2) + code.bits(21, 1) + 1;
    const unsigned kind = code.bits(14, 2);
    const unsigned scale = kind == 3 ? code.bits(10, 2) : kind == 2 ? 2 + code.bits(10, 1) : kind;
    return access_at(base, elements << scale, writes);
}

Access pair_access(Encoding code, std::uint64_t base) {
    const unsigned scale = 2 + (code.bit(26) ? code.bits(30, 2) : code.bits(31, 1));
    const bool adds_afterwards = code.bits(23, 2) == 1;
    return access_at(base + (adds_afterwards ? 0 : code.signed_bits(15, 7) << scale), 2U << scale,
                     !code.bit(22));
}

std::uint64_t extended_index(Encoding code, const ucontext_t& context) {
    const std::uint64_t index = general_register(context, code.bits(16, 5));
    if (code.bit(13)) return index;
    return code.bit(15) ? std::int64_t{static_cast<std::int32_t>(index)} : static_cast<std::uint32_t>(index);
}

/// Of one register, in every addressing mode, and the atomic operations.
Access register_access(Encoding code, std::uint64_t base, const ucontext_t& context) {
    const unsigned size = code.bits(30, 2);
    const unsigned operation = code.bits(22, 2);
    const unsigned mode = code.bits(10, 2);
    const bool is_vector = code.bit(26);
    if (!code.bit(24) && code.bit(21) && mode != 2) {
        constexpr unsigned acquiring_load = 12;
        return mode == 0 ? access_at(base, 1U << size, code.bits(12, 4) != acquiring_load) : Access{};
    }
    const bool is_prefetch = !is_vector && size == 3 && operation == 2;
    if (is_prefetch) return {};

    const unsigned scale = is_vector && operation >= 2 ? 4 : size;
    std::uint64_t offset = 0;
    if (code.bit(24)) {
        offset = std::uint64_t{code.bits(10, 12)} << scale;
    } else if (code.bit(21)) {
        offset = extended_index(code, context) << (code.bit(12) ? scale : 0);
    } else if (mode != 1) {
        offset = code.signed_bits(12, 9);
    }
    return access_at(base + offset, 1U << scale, is_vector ? !code.bit(22) : operation == 0);
}

/// Null unless the thread has used SVE's registers since its last system call.
const sve_context* scalable_registers(const ucontext_t& context) {
    const auto* at = context.uc_mcontext.__reserved;
    while (true) {
        const auto& record = *reinterpret_cast<const _aarch64_ctx*>(at);
        if (record.magic == 0) return nullptr;
        if (record.magic == SVE_MAGIC)
            return record.size > sizeof(sve_context) ? reinterpret_cast<const sve_context*>(at) : nullptr;
        at = record.magic == EXTRA_MAGIC
                 ? reinterpret_cast<const unsigned char*>(reinterpret_cast<const extra_context*>(at)->datap)
                 : at + record.size;
    }
}

/// SVE's contiguous LD1 and ST1, from the first active element to the last.
Access scalable_access(Encoding code, std::uint64_t base, const ucontext_t& context) {
    const bool writes = code.bit(30);
    unsigned in_memory = code.bits(23, 2);
    unsigned in_register = code.bits(21, 2);
    const sve_context* registers = scalable_registers(context);
    if (!registers || (writes && in_memory > in_register)) return {};
    // So the loads that extend a sign are encoded.
    if (in_memory > in_register) in_memory = 3 - in_memory, in_register = 3 - in_register;

    const std::int64_t elements = registers->vl >> in_register;
    const std::uint64_t first =
        code.bit(15) ? code.signed_bits(16, 4) * elements : general_register(context, code.bits(16, 5));
    const auto* predicate = reinterpret_cast<const unsigned char*>(registers) +
                            SVE_SIG_PREG_OFFSET(sve_vq_from_vl(registers->vl), code.bits(10, 3));
    Range bytes;
    for (std::int64_t element = 0; element < elements; ++element) {
        const std::int64_t place = element << in_register;
        if ((predicate[place / 8] >> (place % 8) & 1) == 0) continue;
        const std::uint64_t address = base + ((first + element) << in_memory);
        bytes = {bytes.empty() ? address : bytes.begin, address + (1U << in_memory)};
    }
    return {bytes, writes};
}

Access data_access(Encoding code, const ucontext_t& context) {
    const unsigned base_register = code.bits(5, 5);
    const std::uint64_t base =
        base_register == stack_pointer ? context.uc_mcontext.sp : context.uc_mcontext.regs[base_register];
    if (code.matches(0x3a00'0000, 0x3800'0000)) return register_access(code, base, context);
    if (code.matches(0x3a00'0000, 0x2800'0000)) return pair_access(code, base);
    if (code.matches(0x3f00'0000, 0x0800'0000)) return ordered_access(code, base);
    if (code.matches(0xbe00'0000, 0x0c00'0000)) return structure_access(code, base);
    // LDAPUR and STLUR.
    if (code.matches(0x3f20'0c00, 0x1900'0000))
        return access_at(base + code.signed_bits(12, 9), 1U << code.bits(30, 2), code.bits(22, 2) == 0);
    // DC ZVA, with which memset clears a block around the address.
    if (code.matches(0xffff'ffe0, 0xd50b'7420))
        return access_at(general_register(context, code.bits(0, 5)), 1, true);
    if (code.matches(0xfe10'e000, 0xa400'a000) || code.matches(0xfe10'e000, 0xe400'e000) ||
        code.matches(0xbe00'e000, 0xa400'4000))
        return scalable_access(code, base, context);
    return {};
}

}  // namespace

std::uint64_t program_counter(const ucontext_t& context) { return context.uc_mcontext.pc; }

SystemCall system_call_in(const ucontext_t& context) {
    const auto& registers = context.uc_mcontext.regs;
    return {static_cast<long>(registers[8]),
            {registers[0], registers[1], registers[2], registers[3], registers[4], registers[5]}};
}

Instruction next_instruction(const ucontext_t& context) {
    const Encoding code = Encoding::at(context.uc_mcontext.pc);
    if (code.is_system_call()) return {.is_system_call = true};
    if (code.begins_block_operation()) {
        const auto first_byte = [&](int field, bool writes) {
            return access_at(general_register(context, code.bits(field, 5)),
                             general_register(context, code.bits(5, 5)) != 0 ? 1 : 0, writes);
        };
        const bool is_set = code.bits(22, 2) == 3;
        return {.accesses = {first_byte(0, true), is_set ? Access{} : first_byte(16, false)}};
    }
    const Access access = data_access(code, context);
    // A pair of registers that comes back from the stack is no string.
    return {.accesses = {access},
            .reads_vector = access.bytes.size() >= 16 && !access.writes && code.bits(5, 5) != stack_pointer};
}

}  // namespace cleat::platform
