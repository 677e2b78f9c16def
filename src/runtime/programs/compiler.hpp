#pragma once

#include <cleat/device.hpp>

namespace cleat::detail {

struct build_result {
    owned<cl_program> native;
    cl_int status = CL_SUCCESS;
    std::string log;
};

/// Builds a raw program for one device. A failure is in the result.
build_result build_native(owned<cl_program> native, const device& target, const std::string& options);
build_result build_source(cl_context context, const device& target, std::string_view source,
                          const std::string& options, site where);

std::string query_build_log(cl_program raw, const device& target);

}  // namespace cleat::detail
