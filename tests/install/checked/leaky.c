// Leaks a buffer if it is given an argument.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

int main(int argc, char** argv) {
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS) return 1;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 64, NULL, NULL);
    if (argc == 1) clReleaseMemObject(buffer);
    clReleaseContext(context);
    return 0;
}
