// Explains failures to set a kernel's argument, or to launch it.
#pragma once

#include "check/explain/inquiry.hpp"

namespace cleat::intercept::explain {

Cause argument(const Inquiry& inquiry, cl_kernel kernel, cl_uint index, std::size_t size, const void* value);
Cause argument_index(const Inquiry& inquiry, cl_kernel kernel, cl_uint index);
Cause launch(const Inquiry& inquiry, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
             const std::size_t* offset, const std::size_t* global, const std::size_t* local);

}  // namespace cleat::intercept::explain
