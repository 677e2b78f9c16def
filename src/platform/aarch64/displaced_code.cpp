#include "platform/aarch64/displaced_code.hpp"

#include <cstddef>
#include <cstring>

#include "platform/aarch64/encoding.hpp"

namespace cleat::platform {
namespace {

constexpr std::uint32_t breakpoint = 0xd420'0000;
constexpr std::uint32_t no_operation = 0xd503'201f;
constexpr int offset_field = 5;

bool is_literal_load(Encoding code) { return code.matches(0x3b00'0000, 0x1800'0000); }

/// The width of a conditional branch's offset; 0 for any other instruction.
int offset_bits_of_branch(Encoding code) {
    if (code.matches(0xff00'0000, 0x5400'0000) || code.matches(0x7e00'0000, 0x3400'0000)) return 19;
    if (code.matches(0x7e00'0000, 0x3600'0000)) return 14;
    const bool compares_and_branches = code.matches(0x7e00'0000, 0x7400'0000);
    return compares_and_branches ? 9 : 0;
}

std::uint32_t inseparable_length(std::uint64_t origin) {
    const Encoding first = Encoding::at(origin);
    if (first.begins_block_operation()) return 3;
    for (std::uint32_t index = 1; first.is_exclusive_load() && index < DisplacedCode::most_instructions;
         ++index) {
        const Encoding next = Encoding::at(origin + (std::uint64_t{4} * index));
        if (next.is_exclusive_store()) return index + 1;
        if (needs_emulation(next.word) || is_literal_load(next) || next.is_system_call()) break;
    }
    return 1;
}

Encoding with_own_literal(Encoding code, DisplacedCode& copy) {
    const unsigned size = code.bits(30, 2);
    if (size == 3) return {no_operation};  // A prefetch.
    const std::size_t bytes = code.bit(26) ? 4U << size : size == 1 ? 8 : 4;
    std::memcpy(copy.literal.data(),
                reinterpret_cast<const void*>(copy.origin + (4 * code.signed_bits(offset_field, 19))), bytes);
    return code.with_bits(offset_field, 19, offsetof(DisplacedCode, literal) / 4);
}

}  // namespace

bool needs_emulation(std::uint32_t word) {
    const Encoding code{word};
    return code.matches(0x7c00'0000, 0x1400'0000) || code.matches(0xfe00'0000, 0xd600'0000) ||
           code.matches(0x1f00'0000, 0x1000'0000);
}

std::optional<DisplacedCode> displace(std::uint64_t origin) {
    DisplacedCode copy{.length = inseparable_length(origin), .origin = origin};
    copy.exits[0] = origin + (std::uint64_t{4} * copy.length);
    std::uint32_t exits = 1;
    for (std::uint32_t index = 0; index < copy.length; ++index) {
        Encoding code = Encoding::at(origin + (std::uint64_t{4} * index));
        if (is_literal_load(code)) code = with_own_literal(code, copy);
        if (const int width = offset_bits_of_branch(code)) {
            const std::int64_t target = index + code.signed_bits(offset_field, width);
            // One that leads back gets an exit too, so that a loop uses up steps.
            if (target <= index || target > copy.length) {
                if (exits == DisplacedCode::most_exits) return std::nullopt;
                copy.exits[exits] = origin + (4 * target);
                code = code.with_bits(offset_field, width, copy.length + exits++ - index);
            }
        }
        copy.words[index] = code.word;
    }
    for (std::uint32_t exit = 0; exit < exits; ++exit) copy.words[copy.length + exit] = breakpoint;
    return copy;
}

}  // namespace cleat::platform
