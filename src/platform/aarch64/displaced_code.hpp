// Instructions that are copied to run elsewhere, with a breakpoint at every way out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace cleat::platform {

struct alignas(16) DisplacedCode {
    static constexpr std::size_t most_exits = 3;
    static constexpr std::size_t most_instructions = 16;

    /// The instructions, and then a breakpoint for each exit.
    std::array<std::uint32_t, most_instructions + most_exits> words{};
    std::uint32_t length = 0;
    /// What a load relative to the program counter would have read.
    std::array<std::uint64_t, 2> literal{};
    std::uint64_t origin = 0;
    /// Where the program goes on. The first is for the end.
    std::array<std::uint64_t, most_exits> exits{};

    bool operator==(const DisplacedCode&) const = default;
};

/// Whether the instruction is B, BL, BR, BLR, RET, ADR, ADRP or one of their kind, which cannot be displaced.
bool needs_emulation(std::uint32_t word);

/// Takes one instruction, or as many as must run with no trap between them: a trap would fail an exclusive
/// store for ever, and the kernel may take a block copy back to its first instruction.
std::optional<DisplacedCode> displace(std::uint64_t origin);

}  // namespace cleat::platform
