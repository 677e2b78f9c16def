// A layer that changes nothing, and whose older entry calls its newer one.
#include <CL/cl_layer.h>
#include <stdio.h>

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof(cl_layer_api_version))
        return CL_INVALID_VALUE;
    *(cl_layer_api_version*)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret) *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_ret,
                                 const cl_icd_dispatch** dispatch_ret, const cl_properties* properties) {
    (void)properties;
    puts("the other layer is in");
    *count_ret = count;
    *dispatch_ret = target;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
    return clInitLayerWithProperties(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret, NULL);
}
