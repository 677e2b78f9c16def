#pragma once

#include "runtime/states.hpp"
#include "signature.hpp"

namespace cleat::detail {

struct program_state {
    std::shared_ptr<engine> core;
    owned<cl_program> native;
    /// Kept apart from the driver's, because some give none for a program loaded from a binary.
    signatures_by_name signatures;
    std::string log;
    bool from_cache = false;
};

/// What the driver has for a parameter: a value, an object's identity or a local size.
struct known_argument {
    bool is_set = false;
    std::uint64_t word = 0;
    /// In place of the word, for a value of another size than 4 or 8.
    std::string bytes;
};

struct kernel_state {
    std::shared_ptr<engine> core;
    owned<cl_kernel> native;
    std::uint64_t identity = new_identity();
    launch_order* order = nullptr;
    std::string name;
    std::vector<parameter> parameters;
    signature actual;

    /// So that a loop sets only what changes. The engine's lock guards it.
    std::vector<known_argument> current;
    std::thread::id last_setter;
    /// Others have the raw kernel and may set arguments, so `current` is not to be trusted.
    std::atomic<bool> shared = false;
};

/// `known` is the kernel's signature, if the program has it.
std::shared_ptr<kernel_state> make_kernel(std::shared_ptr<engine> core, owned<cl_kernel> native,
                                          const signature* known, parameter_list declared, site where);

}  // namespace cleat::detail
