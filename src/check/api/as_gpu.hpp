// --as-gpu: the program sees each CPU device as a GPU, and so no CPU device.
#pragma once

#include "check/process/opencl.hpp"
#include "check/process/session.hpp"

namespace cleat::intercept {

/// What to ask the driver for. None if no device can be of the type that the program asks for.
inline std::optional<cl_device_type> type_for_driver(const Session& session, cl_device_type asked) {
    if (!session.process().options.as_gpu || asked == CL_DEVICE_TYPE_ALL) return asked;
    if (asked == CL_DEVICE_TYPE_CPU) return std::nullopt;
    constexpr cl_device_type cpu = CL_DEVICE_TYPE_CPU;
    return (asked & CL_DEVICE_TYPE_GPU) != 0 ? asked | cpu : asked & ~cpu;
}

inline cl_device_type type_for_program(const Session& session, cl_device_type real) {
    if (!session.process().options.as_gpu || (real & CL_DEVICE_TYPE_CPU) == 0) return real;
    return (real & ~cl_device_type{CL_DEVICE_TYPE_CPU}) | CL_DEVICE_TYPE_GPU;
}

}  // namespace cleat::intercept
