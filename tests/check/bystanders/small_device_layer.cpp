// A layer that gives the device room for only one large buffer at a time.
#include <atomic>

#include "../../library/layer_entry.hpp"

namespace {

constexpr std::size_t large = 1 << 20;

cl_icd_dispatch real;
cl_icd_dispatch hooks;
std::atomic<cl_mem> occupant;

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
    if (bytes >= large && occupant) {
        if (status) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return nullptr;
    }
    cl_mem made = real.clCreateBuffer(context, flags, bytes, host, status);
    if (bytes >= large) occupant = made;
    return made;
}

cl_int release_memory(cl_mem memory) {
    cl_uint references = 0;
    real.clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof references, &references, nullptr);
    if (memory == occupant && references == 1) occupant = nullptr;
    return real.clReleaseMemObject(memory);
}

}  // namespace

const cl_icd_dispatch& layer_over(const cl_icd_dispatch& beneath) {
    hooks = real = beneath;
    hooks.clCreateBuffer = create_buffer;
    hooks.clReleaseMemObject = release_memory;
    return hooks;
}
