#include "compiler.hpp"

#include "include_aliases.hpp"
#include "runtime/devices/driver.hpp"
#include "runtime/devices/quirks.hpp"

namespace cleat::detail {

build_result build_native(owned<cl_program> native, const device& target, const std::string& options) {
    include_aliases aliases;
    const std::string given = quirks::needs_plain_include_paths(target) ? aliases.apply(options) : options;
    cl_device_id id = target.native();
    const cl_int status = clBuildProgram(native.get(), 1, &id, given.c_str(), nullptr, nullptr);
    std::string log = aliases.undo(query_build_log(native.get(), target));
    return {std::move(native), status, std::move(log)};
}

build_result build_source(cl_context context, const device& target, std::string_view source,
                          const std::string& options, site where) {
    // A length of 0 would mean a terminated string.
    const char* text = source.empty() ? "\n" : source.data();
    const std::size_t length = source.size();
    return build_native(
        create("clCreateProgramWithSource", where, clCreateProgramWithSource, context, 1, &text, &length),
        target, options);
}

std::string query_build_log(cl_program raw, const device& target) {
    std::string log = query_text("clGetProgramBuildInfo", clGetProgramBuildInfo, raw, target.native(),
                                 CL_PROGRAM_BUILD_LOG);
    log.erase(log.find_last_not_of(" \n") + 1);
    return log;
}

}  // namespace cleat::detail
