#include "check/api/queries.hpp"

#include <cstring>

#include "check/api/as_gpu.hpp"

namespace cleat::intercept {
namespace {

/// For the calls that fill a list of platforms or devices. `list` takes the pointer for their number.
template <class H, class List>
cl_int list_handles(Call& call, cl_uint room, const H* handles, cl_uint* count_ret, List list) {
    cl_uint count = 0;
    if (handles && !count_ret) count_ret = &count;
    const cl_int code = call.unlocked([&] { return list(count_ret); });
    if (code != CL_SUCCESS || !handles) return code;
    for (const H handle : list_of(std::min(room, *count_ret), handles))
        call.tracker().handles.queried(handle, *type_of<H>);
    return code;
}

}  // namespace

cl_int answer(const void* bytes, std::size_t size, std::size_t room, void* value, std::size_t* size_ret) {
    if (value && room < size) return CL_INVALID_VALUE;
    if (value && size > 0) std::memcpy(value, bytes, size);
    if (size_ret) *size_ret = size;
    return CL_SUCCESS;
}

std::optional<model::Type> type_returned_by(cl_uint name) {
    using enum model::Type;
    switch (name) {
        case CL_DEVICE_PLATFORM: return platform;
        case CL_DEVICE_PARENT_DEVICE:
        case CL_DEVICE_PARENT_DEVICE_EXT:
        case CL_CONTEXT_DEVICES:
        case CL_QUEUE_DEVICE:
        case CL_PROGRAM_DEVICES:
        case CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR:
        case CL_DEVICES_FOR_GL_CONTEXT_KHR: return device;
        case CL_QUEUE_CONTEXT:
        case CL_MEM_CONTEXT:
        case CL_SAMPLER_CONTEXT:
        case CL_PROGRAM_CONTEXT:
        case CL_KERNEL_CONTEXT:
        case CL_EVENT_CONTEXT: return context;
        case CL_QUEUE_DEVICE_DEFAULT:
        case CL_COMMAND_BUFFER_QUEUES_KHR:
        case CL_EVENT_COMMAND_QUEUE: return queue;
        case CL_MEM_ASSOCIATED_MEMOBJECT:
        case CL_IMAGE_BUFFER: return memory;
        case CL_KERNEL_PROGRAM: return program;
        default: return std::nullopt;
    }
}

void note_queried(Call& call, cl_uint name, const void* value, std::size_t size) {
    call.lock();
    for (const model::Handle handle :
         std::span{static_cast<const model::Handle*>(value), size / sizeof(void*)}) {
        call.tracker().handles.queried(handle, *type_returned_by(name));
    }
}

cl_int get_platform_ids(Call& call, decltype(clGetPlatformIDs)* next, cl_uint room, cl_platform_id* platforms,
                        cl_uint* count_ret) {
    return call.result(list_handles(call, room, platforms, count_ret,
                                    [&](cl_uint* count) { return next(room, platforms, count); }));
}

cl_int get_device_ids(Call& call, decltype(clGetDeviceIDs)* next, cl_platform_id platform,
                      cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count_ret) {
    use(call, platform);
    if (Executor{call}.stops()) return Executor{call}.code();
    const std::optional<cl_device_type> real_type = type_for_driver(call, type);
    if (!real_type) {
        if (count_ret) *count_ret = 0;
        return call.answer(CL_DEVICE_NOT_FOUND);
    }
    const cl_int code = list_handles(call, room, devices, count_ret, [&](cl_uint* count) {
        return next(platform, *real_type, room, devices, count);
    });
    // Old platforms don't know every type. Programs ask for all of none, after counting none.
    const bool probing = code == CL_INVALID_DEVICE_TYPE || (code == CL_INVALID_VALUE && room == 0);
    return probing ? call.answer(code) : call.result(code);
}

cl_int get_device_info(Call& call, decltype(clGetDeviceInfo)* next, cl_device_id device, cl_device_info name,
                       std::size_t room, void* value, std::size_t* size_ret) {
    const cl_int code = query(call, next, device, name, room, value, size_ret);
    if (code != CL_SUCCESS || name != CL_DEVICE_TYPE || !value) return code;
    cl_device_type type = 0;
    std::memcpy(&type, value, sizeof type);
    type = type_for_program(call, type);
    return answer(&type, sizeof type, room, value, size_ret);
}

cl_int get_gl_context_info(Call& call, decltype(clGetGLContextInfoKHR)* next,
                           const cl_context_properties* properties, cl_gl_context_info name, std::size_t room,
                           void* value, std::size_t* size_ret) {
    std::size_t size = 0;
    if (!size_ret) size_ret = &size;
    const cl_int code = call.unlocked([&] { return next(properties, name, room, value, size_ret); });
    if (code == CL_SUCCESS && value && type_returned_by(name))
        note_queried(call, name, value, std::min(room, *size_ret));
    return code;
}

}  // namespace cleat::intercept
