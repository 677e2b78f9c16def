/* A loader with no layers, like the CUDA toolkit's. It lists only PoCL, whatever else is installed. */
#include <CL/cl_icd.h>
#include <dlfcn.h>

#define DRIVER(handle) (*(cl_icd_dispatch**)(handle))

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    void* driver = dlopen("libpocl.so.2", RTLD_NOW);
    void* (*find)(const char*) = (void* (*)(const char*))dlsym(driver, "clGetExtensionFunctionAddress");
    return ((clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR"))(room, platforms, count);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void* value,
                         size_t* size) {
    return DRIVER(platform)->clGetPlatformInfo(platform, name, room, value, size);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
    return DRIVER(platform)->clGetDeviceIDs(platform, type, room, devices, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
    return DRIVER(device)->clGetDeviceInfo(device, name, room, value, size);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* code) {
    return DRIVER(devices[0])->clCreateContext(properties, count, devices, notify, data, code);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t room, void* value, size_t* size) {
    return DRIVER(context)->clGetContextInfo(context, name, room, value, size);
}

cl_int clReleaseContext(cl_context context) { return DRIVER(context)->clReleaseContext(context); }

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* code) {
    return DRIVER(context)->clCreateBuffer(context, flags, size, host, code);
}

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t room, void* value, size_t* size) {
    return DRIVER(memory)->clGetMemObjectInfo(memory, name, room, value, size);
}
