#pragma once

#include <cstdint>
#include <string>

namespace cleat::report {

/// As "CL_INVALID_VALUE (-30)". Code 0 stands for a call that has no error code and returned NULL.
std::string describe_cl_error(std::int64_t code);

}  // namespace cleat::report
