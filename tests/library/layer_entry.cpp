#include "layer_entry.hpp"

#include <algorithm>
#include <cstring>

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* size_out) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof version)) return CL_INVALID_VALUE;
    if (value) std::memcpy(value, &version, sizeof version);
    if (size_out) *size_out = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_out,
                   const cl_icd_dispatch** table) {
    *entries_out = std::min<cl_uint>(entries, sizeof(cl_icd_dispatch) / sizeof(void*));
    cl_icd_dispatch beneath{};
    std::memcpy(&beneath, target, *entries_out * sizeof(void*));
    *table = &layer_over(beneath);
    return CL_SUCCESS;
}
