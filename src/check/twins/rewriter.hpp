#pragma once

#include "check/process/opencl.hpp"
#include "protocol/twin.hpp"

namespace cleat::intercept {

/// Runs cleat-rewrite, and answers its questions about the driver's macros. Any thread may call it, without
/// the process's lock.
twin::Plan plan_for(twin::Request request, cl_context context, cl_device_id device);

}  // namespace cleat::intercept
