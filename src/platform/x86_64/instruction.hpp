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

}  // namespace cleat::platform
