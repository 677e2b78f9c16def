#pragma once

#include "program_copy.hpp"
#include "runtime/states.hpp"
#include "signature.hpp"

namespace cleat::detail {

struct program_state {
    std::shared_ptr<engine> core;
    owned<cl_program> native;
    /// Null unless the driver needs each context to have its own.
    std::shared_ptr<const program_copy> copy;
    /// Kept apart from the driver's, because some give none for a program loaded from a binary.
    signatures_by_name signatures;
    std::string log;
    bool from_cache = false;
    /// At program scope, in global memory.
    bool has_variables = false;
    /// Null if there are no signatures to check.
    std::unique_ptr<type_probe> types;
};

std::shared_ptr<program_state> import_program(const context_state& owner, owned<cl_program> native);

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
    /// What its local arguments may take together.
    std::size_t spare_local_bytes = 0;
    /// Null unless its program has variables.
    std::shared_ptr<memory_state> program_variables;

    /// So that a loop sets only what changes. The engine's lock guards it.
    std::vector<known_argument> current;
    std::thread::id last_setter;
    /// Others have the raw kernel and may set arguments, so `current` is not to be trusted.
    std::atomic<bool> shared = false;
};

std::shared_ptr<kernel_state> make_kernel(const program_state& program, owned<cl_kernel> native,
                                          parameter_list declared, site where);

}  // namespace cleat::detail
