#include "traffic_layer.hpp"

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>
#include "../library/layer_entry.hpp"

namespace traffic_layer {
namespace {

std::mutex mutex;
bool loaded = false;
faults injected;
traffic counted;
cl_icd_dispatch real;
cl_icd_dispatch hooks;

faults current_faults() {
    const std::lock_guard lock{mutex};
    return injected;
}

bool fails_now(int faults::* calls) {
    const std::lock_guard lock{mutex};
    if (injected.*calls <= 0) return false;
    --(injected.*calls);
    return true;
}

void count(std::size_t traffic::* kind, std::size_t bytes) {
    const std::lock_guard lock{mutex};
    counted.*kind += bytes;
}

bool is_lost(cl_command_queue queue) {
    cl_context context = nullptr;
    real.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, nullptr);
    return context == current_faults().lost;
}

bool is_lost(cl_event event) {
    cl_context context = nullptr;
    real.clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof context, &context, nullptr);
    return context == current_faults().lost;
}

/// `rest` is the wait list and the event.
template <class... Rest>
cl_int do_nothing(cl_command_queue queue, Rest... rest) {
    if (current_faults().refuses_commands) return CL_DEVICE_NOT_AVAILABLE;
    return real.clEnqueueMarkerWithWaitList(queue, rest...);
}

template <class... Rest>
cl_int read(cl_command_queue queue, cl_mem from, cl_bool blocks, size_t offset, size_t bytes, void* host,
            Rest... rest) {
    if (fails_now(&faults::failing_reads)) return CL_INVALID_OPERATION;
    if (is_lost(queue)) {
        std::memset(host, 0xEE, bytes);
        return blocks ? CL_OUT_OF_RESOURCES : do_nothing(queue, rest...);
    }
    count(&traffic::read, bytes);
    return real.clEnqueueReadBuffer(queue, from, blocks, offset, bytes, host, rest...);
}

template <class... Rest>
cl_int write(cl_command_queue queue, cl_mem to, cl_bool blocks, size_t offset, size_t bytes, const void* host,
             Rest... rest) {
    if (fails_now(&faults::failing_writes)) return CL_INVALID_OPERATION;
    if (is_lost(queue)) return do_nothing(queue, rest...);
    count(&traffic::written, bytes);
    return real.clEnqueueWriteBuffer(queue, to, blocks, offset, bytes, host, rest...);
}

template <class... Rest>
cl_int copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
            size_t bytes, Rest... rest) {
    if (is_lost(queue)) return do_nothing(queue, rest...);
    count(&traffic::copied, bytes);
    return real.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, bytes, rest...);
}

template <class... Rest>
cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* global, const size_t* local, Rest... rest) {
    if (is_lost(queue)) return do_nothing(queue, rest...);
    return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, rest...);
}

cl_int wait(cl_uint count, const cl_event* events) {
    const cl_int result = real.clWaitForEvents(count, events);
    return is_lost(events[0]) ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : result;
}

cl_int event_info(cl_event event, cl_event_info name, size_t size, void* value, size_t* size_out) {
    const cl_int result = real.clGetEventInfo(event, name, size, value, size_out);
    auto* const status = static_cast<cl_int*>(value);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && status && *status == CL_COMPLETE && is_lost(event))
        *status = CL_OUT_OF_RESOURCES;
    return result;
}

cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* size_out) {
    const cl_int result = real.clGetDeviceInfo(device, name, size, value, size_out);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && value && std::getenv("CLEAT_TEST_SEPARATE_MEMORY"))
        *static_cast<cl_bool*>(value) = CL_FALSE;
    return result;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
    if (!fails_now(&faults::failing_allocations))
        return real.clCreateBuffer(context, flags, bytes, host, status);
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
}

void install_hooks() {
    hooks = real;
    hooks.clEnqueueReadBuffer = read;
    hooks.clEnqueueWriteBuffer = write;
    hooks.clEnqueueCopyBuffer = copy;
    hooks.clEnqueueNDRangeKernel = launch;
    hooks.clWaitForEvents = wait;
    hooks.clGetEventInfo = event_info;
    hooks.clGetDeviceInfo = device_info;
    hooks.clCreateBuffer = create_buffer;
    loaded = true;
}

}  // namespace

bool is_loaded() { return loaded; }

void inject(const faults& wanted) {
    const std::lock_guard lock{mutex};
    injected = wanted;
}

traffic take_traffic() {
    const std::lock_guard lock{mutex};
    return std::exchange(counted, {});
}

}  // namespace traffic_layer

const cl_icd_dispatch& layer_over(const cl_icd_dispatch& beneath) {
    traffic_layer::real = beneath;
    traffic_layer::install_hooks();
    return traffic_layer::hooks;
}
