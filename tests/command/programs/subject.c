// Does what its argument names. Tests find lines by their "mark:" comments.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static volatile int rounds = 5;

static inline __attribute__((always_inline)) void make_buffer(void) {
    clCreateBuffer(context, CL_MEM_READ_WRITE, 100, NULL, NULL);  // mark: create
}

__attribute__((noinline)) void leak_buffers(void) {
    for (int i = 0; i < rounds; ++i) make_buffer();  // mark: loop
}

static void use_released_buffer(void) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 100, NULL, NULL);
    clReleaseMemObject(buffer);  // mark: release
    clRetainMemObject(buffer);   // mark: use
}

static void wait_behind_user_event(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event marker;
    clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker);  // mark: enqueue
    clWaitForEvents(1, &marker);                            // mark: wait
}

static void poll_without_flush(void) {
    cl_event marker;
    clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker);
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE;) {
        clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    }
    clReleaseEvent(marker);
}

static void build_bad_source(void) {
    const char* source = "kernel void k(void) { no_such_name = 1; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    clReleaseProgram(program);
}

static void idle(void) {
    puts("idle");
    fflush(stdout);
    sleep(100);
}

int main(int argc, char** argv) {
    cl_platform_id platform;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);

    int status = 0;
    for (int i = 1; i < argc; ++i) {
        if (!strcmp(argv[i], "leak")) leak_buffers();  // mark: main
        if (!strcmp(argv[i], "use-released")) use_released_buffer();
        if (!strcmp(argv[i], "hang")) wait_behind_user_event();
        if (!strcmp(argv[i], "unflushed")) poll_without_flush();
        if (!strcmp(argv[i], "bad-call")) clCreateBuffer(context, CL_MEM_READ_WRITE, 0, NULL, NULL);
        if (!strcmp(argv[i], "bad-source")) build_bad_source();
        if (!strcmp(argv[i], "idle")) idle();
        if (!strcmp(argv[i], "crash")) abort();
        if (!strcmp(argv[i], "fail")) status = 3;
    }
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return status;
}
