#include <cleat/error.hpp>
#include <cleat/geometry.hpp>

#include "runtime/devices/driver.hpp"

#include <CL/cl_ext.h>

#include <algorithm>

namespace cleat {
namespace {

std::string compose_message(const std::string& message, std::source_location where, cl_int status,
                            std::string_view call, std::string_view build_log) {
    std::string text = message;
    if (status != CL_SUCCESS) {
        if (!text.empty()) text += ": ";
        if (!call.empty()) text.append(call).append(" gave ");
        text += status_name(status);
    }
    // A line in cleat's own sources would tell the user nothing.
    std::string file = where.file_name();
    std::ranges::replace(file, '\\', '/');
    if (where.line() != 0 && file.find("src/runtime/") == file.npos &&
        file.find("include/cleat/") == file.npos) {
        text.append(" (at ")
            .append(where.file_name())
            .append(":")
            .append(std::to_string(where.line()))
            .append(")");
    }
    if (!build_log.empty()) text.append("\n").append(build_log);
    return text;
}

}  // namespace

error::error(errc kind, const std::string& message, std::source_location where, cl_int status,
             const char* call, std::string_view build_log)
    : runtime_error(compose_message(message, where, status, call, build_log)),
      kind_(kind),
      status_(status),
      call_(call),
      log_size_(build_log.size()),
      where_(where) {}

std::string_view error::build_log() const noexcept {
    std::string_view text = what();
    text.remove_prefix(text.size() - std::min(log_size_, text.size()));
    return text;
}

std::string status_name(cl_int status) {
#define CLEAT_NAME(CODE) \
    case CODE: return #CODE
    switch (status) {
        CLEAT_NAME(CL_SUCCESS);
        CLEAT_NAME(CL_DEVICE_NOT_FOUND);
        CLEAT_NAME(CL_DEVICE_NOT_AVAILABLE);
        CLEAT_NAME(CL_COMPILER_NOT_AVAILABLE);
        CLEAT_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        CLEAT_NAME(CL_OUT_OF_RESOURCES);
        CLEAT_NAME(CL_OUT_OF_HOST_MEMORY);
        CLEAT_NAME(CL_PROFILING_INFO_NOT_AVAILABLE);
        CLEAT_NAME(CL_MEM_COPY_OVERLAP);
        CLEAT_NAME(CL_IMAGE_FORMAT_MISMATCH);
        CLEAT_NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED);
        CLEAT_NAME(CL_BUILD_PROGRAM_FAILURE);
        CLEAT_NAME(CL_MAP_FAILURE);
        CLEAT_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
        CLEAT_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        CLEAT_NAME(CL_COMPILE_PROGRAM_FAILURE);
        CLEAT_NAME(CL_LINKER_NOT_AVAILABLE);
        CLEAT_NAME(CL_LINK_PROGRAM_FAILURE);
        CLEAT_NAME(CL_DEVICE_PARTITION_FAILED);
        CLEAT_NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
        CLEAT_NAME(CL_INVALID_VALUE);
        CLEAT_NAME(CL_INVALID_DEVICE_TYPE);
        CLEAT_NAME(CL_INVALID_PLATFORM);
        CLEAT_NAME(CL_INVALID_DEVICE);
        CLEAT_NAME(CL_INVALID_CONTEXT);
        CLEAT_NAME(CL_INVALID_QUEUE_PROPERTIES);
        CLEAT_NAME(CL_INVALID_COMMAND_QUEUE);
        CLEAT_NAME(CL_INVALID_HOST_PTR);
        CLEAT_NAME(CL_INVALID_MEM_OBJECT);
        CLEAT_NAME(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
        CLEAT_NAME(CL_INVALID_IMAGE_SIZE);
        CLEAT_NAME(CL_INVALID_SAMPLER);
        CLEAT_NAME(CL_INVALID_BINARY);
        CLEAT_NAME(CL_INVALID_BUILD_OPTIONS);
        CLEAT_NAME(CL_INVALID_PROGRAM);
        CLEAT_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        CLEAT_NAME(CL_INVALID_KERNEL_NAME);
        CLEAT_NAME(CL_INVALID_KERNEL_DEFINITION);
        CLEAT_NAME(CL_INVALID_KERNEL);
        CLEAT_NAME(CL_INVALID_ARG_INDEX);
        CLEAT_NAME(CL_INVALID_ARG_VALUE);
        CLEAT_NAME(CL_INVALID_ARG_SIZE);
        CLEAT_NAME(CL_INVALID_KERNEL_ARGS);
        CLEAT_NAME(CL_INVALID_WORK_DIMENSION);
        CLEAT_NAME(CL_INVALID_WORK_GROUP_SIZE);
        CLEAT_NAME(CL_INVALID_WORK_ITEM_SIZE);
        CLEAT_NAME(CL_INVALID_GLOBAL_OFFSET);
        CLEAT_NAME(CL_INVALID_EVENT_WAIT_LIST);
        CLEAT_NAME(CL_INVALID_EVENT);
        CLEAT_NAME(CL_INVALID_OPERATION);
        CLEAT_NAME(CL_INVALID_GL_OBJECT);
        CLEAT_NAME(CL_INVALID_BUFFER_SIZE);
        CLEAT_NAME(CL_INVALID_MIP_LEVEL);
        CLEAT_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
        CLEAT_NAME(CL_INVALID_PROPERTY);
        CLEAT_NAME(CL_INVALID_IMAGE_DESCRIPTOR);
        CLEAT_NAME(CL_INVALID_COMPILER_OPTIONS);
        CLEAT_NAME(CL_INVALID_LINKER_OPTIONS);
        CLEAT_NAME(CL_INVALID_DEVICE_PARTITION_COUNT);
        CLEAT_NAME(CL_INVALID_PIPE_SIZE);
        CLEAT_NAME(CL_INVALID_DEVICE_QUEUE);
        CLEAT_NAME(CL_INVALID_SPEC_ID);
        CLEAT_NAME(CL_MAX_SIZE_RESTRICTION_EXCEEDED);
        CLEAT_NAME(CL_PLATFORM_NOT_FOUND_KHR);
        default: return "OpenCL error " + std::to_string(status);
    }
#undef CLEAT_NAME
}

void detail::refuse(const std::string& reason, site where) {
    throw error(errc::invalid_argument, reason, where);
}

void detail::refuse_empty(const char* noun, site where) {
    refuse(std::string("the ") + noun + " is an empty handle", where);
}

void detail::throw_driver_error(cl_int status, const char* call, site where) {
    throw driver_error(status, call, where);
}

void detail::throw_negative(long long value, site where) {
    refuse("a size or position is negative: " + std::to_string(value), where);
}

error detail::driver_error(cl_int status, const char* call, site where, const std::string& subject) {
    return {errc::driver, subject, where, status, call};
}

}  // namespace cleat
