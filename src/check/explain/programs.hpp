// Explains failures to make or build a program, or to get a kernel from it.
#pragma once

#include "check/explain/inquiry.hpp"

namespace cleat::intercept::explain {

Cause new_program(cl_uint count, const char** strings);
Cause new_program(const Inquiry& inquiry, cl_uint count, const std::size_t* lengths,
                  const unsigned char** binaries);
/// `program` is null for a link.
Cause build(const Inquiry& inquiry, cl_program program, cl_uint count, const cl_device_id* devices,
            const char* options);
/// Of headers, or of programs to link.
Cause inputs(const Inquiry& inquiry, cl_uint count, const cl_program* programs, bool is_link);
/// Takes the first error from the cause's detail.
void by_build_log(Cause& cause);
/// `name` is null for all of its kernels.
Cause new_kernel(const Inquiry& inquiry, cl_program program, const char* name);

}  // namespace cleat::intercept::explain
