// Instructions of A64, as the Arm Architecture Reference Manual encodes them.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace cleat::platform {

struct Encoding {
    std::uint32_t word;

    static Encoding at(std::uint64_t address) { return {*reinterpret_cast<const std::uint32_t*>(address)}; }

    bool matches(std::uint32_t mask, std::uint32_t value) const { return (word & mask) == value; }
    bool bit(int place) const { return bits(place, 1) != 0; }
    std::uint32_t bits(int lowest, int count) const { return (word >> lowest) & ((1U << count) - 1); }
    std::int64_t signed_bits(int lowest, int count) const {
        return static_cast<std::int32_t>(word << (32 - lowest - count)) >> (32 - count);
    }
    Encoding with_bits(int lowest, int count, std::uint32_t value) const {
        const std::uint32_t mask = ((1U << count) - 1) << lowest;
        return {(word & ~mask) | ((value << lowest) & mask)};
    }

    bool is_system_call() const { return matches(0xffe0'001f, 0xd400'0001); }
    /// Of one register or a pair; the pairs of 32 bits and less are CASP.
    bool is_exclusive() const { return matches(0x3f80'0000, 0x0800'0000) && (bit(31) || !bit(21)); }
    bool is_exclusive_load() const { return is_exclusive() && bit(22); }
    bool is_exclusive_store() const { return is_exclusive() && !bit(22); }
    /// The first of the three instructions of a CPY or a SET.
    bool begins_block_operation() const {
        return matches(0xfb20'0c00, 0x1900'0400) && (bits(22, 2) == 3 ? bits(14, 2) : bits(22, 2)) == 0;
    }
};

/// Where number 31 means zero.
inline std::uint64_t general_register(const ucontext_t& context, unsigned number) {
    return number == 31 ? 0 : context.uc_mcontext.regs[number];
}

}  // namespace cleat::platform
