#pragma once

#include <map>
#include <mutex>

#include "check/process/opencl.hpp"
#include "protocol/twin.hpp"

namespace cleat::intercept {

/// Runs cleat-rewrite, and answers its questions about the driver's macros. Any thread may use it, without
/// the process's lock.
class Rewriter {
public:
    twin::Plan plan_for(twin::Request request, cl_context context, cl_device_id device);

private:
    std::mutex mutex_;
    /// By device and options.
    std::map<std::pair<cl_device_id, std::string>, twin::DriverMacros> macros_;
};

/// Null if the build fails. `log` then has the first error.
cl_program build_quietly(cl_context context, cl_device_id device, const std::string& source,
                         const std::string& options, std::string& log);

}  // namespace cleat::intercept
