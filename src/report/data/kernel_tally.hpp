#pragma once

#include <cstdint>
#include <string>

namespace cleat::report {

/// The launches of the kernels with one name.
struct KernelTally {
    std::string name;
    std::uint64_t launches = 0;
    std::uint64_t checked = 0;  ///< Their bounds were checked or proved.
    std::string reason;         ///< Why the others' were not. It follows "because".
    bool was_running = false;   ///< At a crash, or when a device failed.
    /// With `--kernels full`: checked launches that were not searched all through for races and the like.
    std::uint64_t partly_traced = 0;
};

}  // namespace cleat::report
