// Handlers of calls that make kernels and set their arguments.
#pragma once

#include "check/intercept/lifetimes.hpp"

namespace cleat::intercept {

Handler<decltype(clCreateKernelsInProgram)> create_kernels_in_program;
Handler<decltype(clCloneKernel)> clone_kernel;
Handler<decltype(clSetKernelArg)> set_kernel_arg;
Handler<decltype(clSetKernelArgSVMPointer)> set_kernel_arg_pointer;
Handler<decltype(clSetKernelExecInfo)> set_kernel_exec_info;
Handler<decltype(clGetKernelArgInfo)> get_kernel_arg_info;

}  // namespace cleat::intercept
