// The driver's compiler, as the checker uses it for twins and probes. Any thread may call these, without the
// process's lock.
#pragma once

#include <string>

#include "check/process/opencl.hpp"

namespace cleat::intercept {

/// All that decides what the compiler makes of a source and its options, for the keys of a cache.
std::string compiler_identity(cl_device_id device);

/// Null if the build fails. `log` then has the first error.
cl_program build_quietly(cl_context context, cl_device_id device, const std::string& source,
                         const std::string& options, std::string& log);
/// The same, by way of the disk cache.
cl_program build_cached(cl_context context, cl_device_id device, const std::string& source,
                        const std::string& options, std::string& log);

}  // namespace cleat::intercept
