#include "fault_layer.hpp"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>
#include <vector>
#include "layer_entry.hpp"

namespace fault_layer {
namespace {

struct layer_state {
    std::mutex mutex;
    bool loaded = false;
    faults wanted;
    std::map<std::string, long> calls_by_function;
    long events = 0;
    long references = 0;
    long most_references = 0;
    std::vector<std::jthread> couriers;

    struct counted_buffer {
        std::size_t bytes;
        long references;
    };
    std::map<cl_mem, counted_buffer> buffers;
    std::size_t buffer_bytes = 0;
    std::size_t most_buffer_bytes = 0;
};

layer_state state;
cl_icd_dispatch driver;
cl_icd_dispatch hooks;

faults wanted_faults() {
    const std::lock_guard lock{state.mutex};
    return state.wanted;
}

bool count_call_and_fail(std::string_view function) {
    const std::lock_guard lock{state.mutex};
    const long number = ++state.calls_by_function[std::string(function)];
    return function == state.wanted.failing_function && number == state.wanted.failing_call;
}

void count_references(long change, bool is_new_event = false) {
    const std::lock_guard lock{state.mutex};
    state.references += change;
    state.most_references = std::max(state.most_references, state.references);
    state.events += is_new_event ? 1 : 0;
}

template <class Wanted, class... Arguments>
Wanted argument_of_type(Arguments... arguments) {
    Wanted found = nullptr;
    const auto consider = [&found](auto argument) {
        if constexpr (std::is_same_v<decltype(argument), Wanted>) found = argument;
    };
    (consider(arguments), ...);
    return found;
}

template <auto Entry>
struct hook;

template <class Result, class... Arguments, Result (*cl_icd_dispatch::*Entry)(Arguments...)>
struct hook<Entry> {
    static inline std::string_view name;

    static Result call(Arguments... arguments) {
        if (count_call_and_fail(name)) {
            if constexpr (std::is_pointer_v<Result>) {
                if (auto* status = argument_of_type<cl_int*>(arguments...)) *status = CL_INVALID_OPERATION;
                return nullptr;
            } else {
                return CL_INVALID_OPERATION;
            }
        }
        if (name.starts_with("clRelease")) count_references(-1);
        const Result result = (driver.*Entry)(arguments...);
        if (std::is_pointer_v<Result> != (result != Result{})) return result;

        if (name.starts_with("clCreate") || name.starts_with("clRetain")) count_references(1);
        if (argument_of_type<cl_event*>(arguments...)) count_references(1, true);
        return result;
    }
};

// The entries below stand between the hooks and the driver, and bend its answers.
cl_icd_dispatch real;

cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void* value, size_t* size_out) {
    const cl_int result = real.clGetEventInfo(event, name, size, value, size_out);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && value && *static_cast<cl_int*>(value) == CL_COMPLETE) {
        *static_cast<cl_int*>(value) = wanted_faults().command_status;
    }
    return result;
}

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* size_out) {
    const cl_int result = real.clGetDeviceInfo(device, name, size, value, size_out);
    if (name == CL_DEVICE_AVAILABLE && value && wanted_faults().device_unavailable)
        *static_cast<cl_bool*>(value) = CL_FALSE;
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && value &&
        (wanted_faults().separate_memory || std::getenv("CLEAT_TEST_SEPARATE_MEMORY"))) {
        *static_cast<cl_bool*>(value) = CL_FALSE;
    }
    return result;
}

bool exceeds_memory_limit(std::size_t more, bool lazily) {
    const std::lock_guard lock{state.mutex};
    return state.wanted.memory_limit > 0 && state.wanted.allocates_lazily == lazily &&
           state.buffer_bytes + more > state.wanted.memory_limit;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
    if (exceeds_memory_limit(bytes, false)) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return nullptr;
    }
    cl_mem made = real.clCreateBuffer(context, flags, bytes, host, status);
    if (!made) return nullptr;
    const std::lock_guard lock{state.mutex};
    state.buffers[made] = {bytes, 1};
    state.buffer_bytes += bytes;
    state.most_buffer_bytes = std::max(state.most_buffer_bytes, state.buffer_bytes);
    return made;
}

void count_buffer_references(cl_mem memory, long change) {
    const std::lock_guard lock{state.mutex};
    const auto found = state.buffers.find(memory);
    if (found == state.buffers.end()) return;
    found->second.references += change;
    if (found->second.references > 0) return;
    state.buffer_bytes -= found->second.bytes;
    state.buffers.erase(found);
}

cl_int retain_memory(cl_mem memory) {
    count_buffer_references(memory, 1);
    return real.clRetainMemObject(memory);
}

cl_int release_memory(cl_mem memory) {
    count_buffer_references(memory, -1);
    return real.clReleaseMemObject(memory);
}

template <class... Rest>
cl_int fill_buffer(cl_command_queue queue, cl_mem target, const void* pattern, size_t unit, size_t offset,
                   size_t bytes, Rest... rest) {
    if (exceeds_memory_limit(0, true)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    const size_t left_out = wanted_faults().fills_only_the_end ? bytes - unit : 0;
    return real.clEnqueueFillBuffer(queue, target, pattern, unit, offset + left_out, bytes - left_out,
                                    rest...);
}

cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                         size_t* size_out) {
    const char* claim = name == CL_PLATFORM_NAME ? wanted_faults().platform_name : nullptr;
    if (!claim) return real.clGetPlatformInfo(platform, name, size, value, size_out);
    if (value) std::memcpy(value, claim, std::min(size, std::strlen(claim) + 1));
    if (size_out) *size_out = std::strlen(claim) + 1;
    return CL_SUCCESS;
}

cl_int set_event_callback(cl_event event, cl_int when, void (*notify)(cl_event, cl_int, void*), void* data) {
    if (wanted_faults().refuses_callbacks) return CL_INVALID_OPERATION;
    const callbacks treatment = wanted_faults().event_callbacks;
    if (treatment == callbacks::delivered) return real.clSetEventCallback(event, when, notify, data);
    if (treatment == callbacks::delayed) {
        const std::lock_guard lock{state.mutex};
        state.couriers.emplace_back([=](const std::stop_token& delivery) {
            while (!delivery.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds{1});
            notify(event, when, data);
        });
    }
    return CL_SUCCESS;
}

cl_int set_destructor_callback(cl_mem memory, void (*notify)(cl_mem, void*), void* data) {
    if (wanted_faults().refuses_callbacks) return CL_INVALID_OPERATION;
    return real.clSetMemObjectDestructorCallback(memory, notify, data);
}

void install_hooks() {
    driver = real;
    driver.clGetEventInfo = get_event_info;
    driver.clGetDeviceInfo = get_device_info;
    driver.clGetPlatformInfo = get_platform_info;
    driver.clSetEventCallback = set_event_callback;
    driver.clSetMemObjectDestructorCallback = set_destructor_callback;
    driver.clCreateBuffer = create_buffer;
    driver.clRetainMemObject = retain_memory;
    driver.clReleaseMemObject = release_memory;
    driver.clEnqueueFillBuffer = fill_buffer;
    hooks = driver;

#define HOOK(FUNCTION)                                   \
    (hook<&cl_icd_dispatch::FUNCTION>::name = #FUNCTION, \
     hooks.FUNCTION = hook<&cl_icd_dispatch::FUNCTION>::call)
    HOOK(clGetPlatformInfo);
    HOOK(clGetDeviceIDs);
    HOOK(clGetDeviceInfo);
    HOOK(clCreateContext);
    HOOK(clRetainContext);
    HOOK(clReleaseContext);
    HOOK(clGetContextInfo);
    HOOK(clCreateCommandQueue);
    HOOK(clRetainCommandQueue);
    HOOK(clReleaseCommandQueue);
    HOOK(clGetCommandQueueInfo);
    HOOK(clCreateBuffer);
    HOOK(clCreateSubBuffer);
    HOOK(clCreateImage);
    HOOK(clRetainMemObject);
    HOOK(clReleaseMemObject);
    HOOK(clGetMemObjectInfo);
    HOOK(clGetImageInfo);
    HOOK(clCreateSampler);
    HOOK(clRetainSampler);
    HOOK(clReleaseSampler);
    HOOK(clGetSamplerInfo);
    HOOK(clCreateProgramWithSource);
    HOOK(clCreateProgramWithBinary);
    HOOK(clBuildProgram);
    HOOK(clRetainProgram);
    HOOK(clReleaseProgram);
    HOOK(clGetProgramInfo);
    HOOK(clGetProgramBuildInfo);
    HOOK(clCreateKernel);
    HOOK(clRetainKernel);
    HOOK(clReleaseKernel);
    HOOK(clSetKernelArg);
    HOOK(clGetKernelInfo);
    HOOK(clGetKernelArgInfo);
    HOOK(clGetKernelWorkGroupInfo);
    HOOK(clWaitForEvents);
    HOOK(clGetEventInfo);
    HOOK(clGetEventProfilingInfo);
    HOOK(clCreateUserEvent);
    HOOK(clRetainEvent);
    HOOK(clReleaseEvent);
    HOOK(clSetEventCallback);
    HOOK(clFlush);
    HOOK(clFinish);
    HOOK(clEnqueueReadBuffer);
    HOOK(clEnqueueReadBufferRect);
    HOOK(clEnqueueReadImage);
    HOOK(clEnqueueWriteBuffer);
    HOOK(clEnqueueWriteBufferRect);
    HOOK(clEnqueueWriteImage);
    HOOK(clEnqueueCopyBuffer);
    HOOK(clEnqueueCopyBufferRect);
    HOOK(clEnqueueCopyImage);
    HOOK(clEnqueueFillBuffer);
    HOOK(clEnqueueFillImage);
    HOOK(clEnqueueCopyImageToBuffer);
    HOOK(clEnqueueCopyBufferToImage);
    HOOK(clEnqueueMapBuffer);
    HOOK(clEnqueueUnmapMemObject);
    HOOK(clEnqueueNDRangeKernel);
    HOOK(clEnqueueMarkerWithWaitList);
    HOOK(clEnqueueBarrierWithWaitList);
#undef HOOK
}

template <class T>
T read(const T& member) {
    const std::lock_guard lock{state.mutex};
    return member;
}

}  // namespace

bool is_loaded() { return read(state.loaded); }
long events_made() { return read(state.events); }
long live_references() { return read(state.references); }
long most_live_references() { return read(state.most_references); }
std::size_t most_buffer_bytes() { return read(state.most_buffer_bytes); }

std::set<std::string> functions_called() {
    std::set<std::string> names;
    for (const auto& [name, count] : read(state.calls_by_function)) names.insert(name);
    return names;
}

long calls_to(const std::string& function) {
    const std::lock_guard lock{state.mutex};
    return state.calls_by_function[function];
}

void inject(const faults& wanted) {
    const std::lock_guard lock{state.mutex};
    state.wanted = wanted;
    state.events = 0;
    state.most_references = state.references;
    state.most_buffer_bytes = state.buffer_bytes;
    state.calls_by_function.clear();
}

void deliver_callbacks() {
    std::vector<std::jthread> couriers;
    const std::lock_guard lock{state.mutex};
    couriers.swap(state.couriers);
}

}  // namespace fault_layer

const cl_icd_dispatch& layer_over(const cl_icd_dispatch& beneath) {
    fault_layer::real = beneath;
    fault_layer::install_hooks();
    fault_layer::state.loaded = true;
    return fault_layer::hooks;
}
