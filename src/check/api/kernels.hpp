// Handlers of calls that make kernels and set their arguments.
#pragma once

#include <cstring>

#include "check/api/lifetimes.hpp"

namespace cleat::intercept {

inline model::Range bytes_at(const void* value, std::size_t size) {
    return {model::address_of(value), model::address_of(value) + size};
}

inline model::ArgumentValue value_of(std::size_t size, const void* value) {
    // A wrong size makes the driver refuse, so only a plausible one is trusted to read by.
    constexpr std::size_t largest_read = 128;
    if (!value || size > largest_read) return {size};
    if (size != sizeof(model::Handle)) return {hash_bytes(value, size)};
    model::ArgumentValue handle{0, true};
    std::memcpy(&handle.bytes, value, sizeof handle.bytes);
    return handle;
}

Handler<decltype(clCreateKernelsInProgram)> create_kernels_in_program;
Handler<decltype(clCloneKernel)> clone_kernel;
Handler<decltype(clSetKernelArg)> set_kernel_arg;
Handler<decltype(clSetKernelArgSVMPointer)> set_kernel_arg_pointer;
Handler<decltype(clSetKernelExecInfo)> set_kernel_exec_info;
Handler<decltype(clGetKernelArgInfo)> get_kernel_arg_info;

}  // namespace cleat::intercept
