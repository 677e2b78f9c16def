// A program with two common faults, for `scripts/run` to check. On most drivers it seems to work.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { cells = 1024, steps = 100 };

static const char* source = "kernel void heat(global float* cells) { cells[get_global_id(0)] += 0.5f; }";

static cl_device_id first_device(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; ++i) {
        cl_device_id device;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS) return device;
    }
    fputs("no OpenCL device\n", stderr);
    exit(EXIT_FAILURE);
}

int main(void) {
    static float host[cells];
    const size_t size = cells;

    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue compute = clCreateCommandQueue(context, device, 0, NULL);
    cl_command_queue copy = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    cl_kernel heat = clCreateKernel(program, "heat", NULL);
    cl_mem field = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof host, host, NULL);
    clSetKernelArg(heat, 0, sizeof field, &field);

    // First fault: each launch overwrites the event of the one before.
    cl_event done = NULL;
    for (int step = 0; step < steps; ++step) {
        clEnqueueNDRangeKernel(compute, heat, 1, NULL, &size, NULL, 0, NULL, &done);
    }
    // Second fault: this waits for the compute queue, which was never flushed.
    clEnqueueReadBuffer(copy, field, CL_TRUE, 0, sizeof host, host, 1, &done, NULL);
    printf("temperature after %d steps: %g\n", steps, host[0]);

    clReleaseEvent(done);
    clReleaseMemObject(field);
    clReleaseKernel(heat);
    clReleaseProgram(program);
    clReleaseCommandQueue(copy);
    clReleaseCommandQueue(compute);
    clReleaseContext(context);
    return 0;
}
