/* Six calls, of which one leaks a buffer. API(name) says how a function is reached. */
#pragma once

#include <CL/cl.h>
#include <stdio.h>

static int work(void) {
    cl_platform_id platforms[8];
    cl_uint count = 0;
    cl_device_id device = NULL;
    char name[256] = "";
    if (API(clGetPlatformIDs)(8, platforms, &count) != CL_SUCCESS) return 1;
    API(clGetPlatformInfo)(platforms[0], CL_PLATFORM_NAME, sizeof name, name, NULL);
    printf("%u platforms, first %s\n", count, name);
    if (API(clGetDeviceIDs)(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) return 1;
    cl_context context = API(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    API(clCreateBuffer)(context, CL_MEM_READ_WRITE, 64, NULL, NULL);
    return API(clReleaseContext)(context);
}
