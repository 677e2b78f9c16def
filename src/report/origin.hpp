// Whose code a frame is.
#pragma once

#include <string_view>

#include "report/report.hpp"

namespace cleat::report {

enum class Origin {
    bindings,   ///< opencl.hpp, Boost.Compute or libcleat.
    runtime,    ///< The C and C++ libraries, and system headers.
    installed,  ///< Any other program or library of the system.
    user,
};

Origin origin_of(const Frame& frame, std::string_view module_path);

}  // namespace cleat::report
