// Explains the failures that many calls have in common.
#pragma once

#include "check/explain/inquiry.hpp"

namespace cleat::intercept::explain {

struct GivenHandle {
    model::Handle handle;
    model::Type type;
};

/// A null one, or objects of several contexts.
Cause handles(const Inquiry& inquiry, std::span<const GivenHandle> given);
Cause wait_list(const Inquiry& inquiry, cl_command_queue queue, cl_uint count, const cl_event* events);
Cause memory_list(const Inquiry& inquiry, cl_command_queue queue, cl_uint count, const cl_mem* objects);
Cause callback(const Inquiry& inquiry, bool has_function, const void* data);
/// For a call that needs an optional part of OpenCL.
Cause feature(const Inquiry& inquiry, const char* name, const char* query);
/// Names what is live, by the lines that made it.
Cause shortage(const Inquiry& inquiry);
/// What the code itself says.
Cause by_code(const Inquiry& inquiry);

/// `needed` is the size of the answer, or none if the driver does not know the name.
Cause query(const Inquiry& inquiry, cl_uint name, std::size_t room, std::optional<std::size_t> needed);
Cause profiling(const Inquiry& inquiry, cl_event event);
Cause device_list(const Inquiry& inquiry, cl_platform_id platform, cl_device_type type, cl_uint room,
                  const cl_device_id* devices, const cl_uint* count);
Cause new_context(const Inquiry& inquiry, cl_uint count, const cl_device_id* devices);
Cause new_queue(const Inquiry& inquiry, cl_context context, cl_device_id device,
                cl_command_queue_properties properties);
Cause new_queue(const Inquiry& inquiry, cl_context context, cl_device_id device,
                const cl_queue_properties* properties);
Cause new_sampler(cl_bool is_normalized, cl_addressing_mode addressing, cl_filter_mode filter);
Cause user_event_status(const Inquiry& inquiry, cl_event event, cl_int status);

}  // namespace cleat::intercept::explain
