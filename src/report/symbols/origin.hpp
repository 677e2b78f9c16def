// Whose code a frame is.
#pragma once

#include <string_view>

#include "report/data/report.hpp"

namespace cleat::report {

enum class Origin {
    bindings,   ///< opencl.hpp, Boost.Compute, libcleat or PyOpenCL.
    runtime,    ///< The C and C++ libraries, system headers, and Python itself.
    installed,  ///< Any other program or library of the system.
    user,
};

Origin origin_of(const Frame& frame, std::string_view module_path);

/// For a Python frame.
Origin origin_of_script(std::string_view file);

}  // namespace cleat::report
