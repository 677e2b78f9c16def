// What the instruction at which a thread was interrupted is about to do. Safe in a signal handler.
#pragma once

#include <ucontext.h>

#include <array>

#include "platform/region.hpp"

namespace cleat::platform {

struct Instruction {
    struct Access {
        Range bytes;
        bool writes = false;
    };

    /// The unused ones are empty.
    std::array<Access, 2> accesses;
    bool is_system_call = false;
    bool reads_vector = false;
};

Instruction next_instruction(const ucontext_t& context);

std::uint64_t program_counter(const ucontext_t& context);

struct SystemCall {
    long number = 0;
    std::array<std::uint64_t, 6> arguments{};
};
/// The one that the registers describe.
SystemCall system_call_in(const ucontext_t& context);

}  // namespace cleat::platform
