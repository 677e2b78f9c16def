#pragma once

#include "signature.hpp"
#include "states.hpp"

namespace cleat::detail {

struct program_state {
    std::shared_ptr<engine> core;
    owned<cl_program> native;
    /// Kept apart from the driver's, because some give none for a program loaded from a binary.
    signatures_by_name signatures;
    std::string log;
    bool from_cache = false;
};

struct kernel_state {
    std::shared_ptr<engine> core;
    owned<cl_kernel> native;
    std::uint64_t identity = new_identity();
    std::string name;
    std::vector<parameter> parameters;
    signature actual;

    /// What the driver has for each parameter, so that a loop sets only what changes: a value's bytes,
    /// an object's identity or a local size. Empty if unknown. The engine's lock guards it.
    std::vector<std::string> current;
    std::thread::id last_setter;
    /// Others have the raw kernel and may set arguments, so `current` is not to be trusted.
    std::atomic<bool> shared = false;
};

/// `known` is the kernel's signature, if the program has it.
std::shared_ptr<kernel_state> make_kernel(std::shared_ptr<engine> core, owned<cl_kernel> native,
                                          const signature* known, parameter_list declared, site where);

}  // namespace cleat::detail
