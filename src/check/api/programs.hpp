// Handlers of calls that make and build programs.
#pragma once

#include "check/api/lifetimes.hpp"

namespace cleat::intercept {

Handler<decltype(clCreateProgramWithSource)> create_program_with_source;
Handler<decltype(clCreateProgramWithBinary)> create_program_with_binary;
Handler<decltype(clCreateProgramWithBuiltInKernels)> create_program_with_built_ins;
Handler<decltype(clCreateProgramWithIL)> create_program_with_il;
Handler<decltype(clBuildProgram)> build_program;
Handler<decltype(clCompileProgram)> compile_program;
Handler<decltype(clLinkProgram)> link_program;
Handler<decltype(clGetProgramInfo)> get_program_info;
Handler<decltype(clGetProgramBuildInfo)> get_program_build_info;

}  // namespace cleat::intercept
