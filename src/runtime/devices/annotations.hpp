#pragma once

#include <cleat/device.hpp>

namespace cleat::detail {

/// Tells `cleat check` what the heap and the program cache would hide from it. Each is null in any other run.
struct annotations {
    explicit annotations(const device& target);

    void(CL_API_CALL* note_lease)(cl_mem buffer, std::size_t bytes) = nullptr;
    void(CL_API_CALL* note_source)(cl_program program, const char* source, const char* options) = nullptr;
};

}  // namespace cleat::detail
