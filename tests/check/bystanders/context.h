#pragma once

#include <CL/cl.h>

static cl_device_id device;

static cl_context open_context(void) {
    cl_platform_id platform = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
}
