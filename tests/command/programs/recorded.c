// Programs whose recordings the tests look at. The first argument chooses one.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Only a fault makes a wait run out of tries, each of a millisecond.
enum { bytes = 4096, most_tries = 40000 };

static const int zero = 0;
static const size_t one = 1;
static cl_device_id device;
static cl_context context;

static cl_command_queue new_queue(void) { return clCreateCommandQueue(context, device, 0, NULL); }
static cl_mem new_buffer(void) { return clCreateBuffer(context, 0, bytes, NULL, NULL); }

static cl_program new_program(void) {
    const char* source = "kernel void bump(global int* value) { *value += 1; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    return program;
}

static void CL_CALLBACK note_event(cl_event event, cl_int status, void* flag) {
    (void)event, (void)status;
    atomic_store((atomic_int*)flag, 1);
}

static void CL_CALLBACK note_deletion(cl_mem buffer, void* flag) {
    (void)buffer;
    atomic_store((atomic_int*)flag, 1);
}

static int comes_true(atomic_int* flag) {
    for (int tries = 0; tries < most_tries && !atomic_load(flag); ++tries) usleep(1000);
    return atomic_load(flag);
}

// A fill behind a user event, and a kernel on another queue behind that. The buffer is retained for good.
static void pipeline(void) {
    static atomic_int called;
    cl_command_queue first = new_queue(), second = new_queue();
    cl_program program = new_program();
    cl_kernel bump = clCreateKernel(program, "bump", NULL);
    cl_mem buffer = new_buffer();
    clRetainMemObject(buffer);  // mark: retain
    clSetKernelArg(bump, 0, sizeof buffer, &buffer);

    cl_event gate = clCreateUserEvent(context, NULL), filled, bumped;
    clEnqueueFillBuffer(first, buffer, &zero, sizeof zero, 0, bytes, 1, &gate, &filled);  // mark: fill
    clFlush(first);                                                                       // mark: flush
    clEnqueueNDRangeKernel(second, bump, 1, NULL, &one, NULL, 1, &filled, &bumped);
    clSetEventCallback(bumped, CL_COMPLETE, note_event, &called);
    clReleaseEvent(filled);
    clReleaseEvent(bumped);
    clSetUserEventStatus(gate, CL_COMPLETE);
    int value;
    clEnqueueReadBuffer(second, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    comes_true(&called);

    clReleaseEvent(gate);
    clReleaseMemObject(buffer);  // mark: release
    clReleaseKernel(bump);
    clReleaseProgram(program);
    clReleaseCommandQueue(first);
    clReleaseCommandQueue(second);
}

// Only the last command's event is leaked.
static void many(int commands) {
    cl_command_queue queue = new_queue();
    cl_mem buffer = new_buffer();
    cl_event last;
    for (int i = 1; i <= commands; ++i) {
        clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, 0, sizeof zero, 0, NULL,
                            i == commands ? &last : NULL);
        if (i % 500 == 0 || i == commands) clFinish(queue);
    }
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
}

static void describe_queue(cl_command_queue queue) {
    cl_command_queue_properties flags = 0;
    cl_queue_properties list[8] = {0};
    size_t size = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    const cl_int code = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);

    cl_event event;
    cl_ulong time;
    clEnqueueMarkerWithWaitList(queue, 0, NULL, &event);
    clFinish(queue);
    printf("flags %lu, list %d %zu %lu %lu, profiling %d\n", flags, code, size, list[0], list[1],
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    clReleaseEvent(event);
    clReleaseCommandQueue(queue);
}

// Prints everything that would give away the profiling, or the events that are held for it.
static void suspicious(void) {
    const cl_queue_properties empty[] = {0}, plain[] = {CL_QUEUE_PROPERTIES, 0, 0};
    const cl_queue_properties profiled[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    describe_queue(new_queue());
    describe_queue(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    describe_queue(clCreateCommandQueueWithProperties(context, device, empty, NULL));
    describe_queue(clCreateCommandQueueWithProperties(context, device, plain, NULL));
    describe_queue(clCreateCommandQueueWithProperties(context, device, profiled, NULL));

    static atomic_int deleted;
    cl_command_queue queue = new_queue();
    cl_program program = new_program();
    cl_kernel bump = clCreateKernel(program, "bump", NULL);
    cl_mem buffer = new_buffer();
    clSetMemObjectDestructorCallback(buffer, note_deletion, &deleted);
    clSetKernelArg(bump, 0, sizeof buffer, &buffer);
    clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, 0, bytes, 0, NULL, NULL);
    for (int i = 0; i < 100; ++i) clEnqueueNDRangeKernel(queue, bump, 1, NULL, &one, NULL, 0, NULL, NULL);
    clReleaseKernel(bump);
    clReleaseMemObject(buffer);
    clFlush(queue);
    // No OpenCL call gives the checker a chance to let go of anything meanwhile.
    printf("deleted %d\n", comes_true(&deleted));
    clFinish(queue);

    // A driver may let go of the kernel a moment after the wait.
    cl_int code = CL_INVALID_OPERATION;
    for (int tries = 0; tries < most_tries && code == CL_INVALID_OPERATION; ++tries, usleep(1000)) {
        code = clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    }
    printf("rebuilt %d\n", code);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
}

// A warning, and then an error.
static void faults(void) {
    clReleaseMemObject(NULL);  // mark: failed
    cl_mem buffer = new_buffer();
    clReleaseMemObject(buffer);
    clRetainMemObject(buffer);  // mark: stale
    puts("went on");
}

// Many ordered fills from the lines that, if `faulty`, race at the very end.
static void late_race(int faulty) {
    cl_command_queue first = new_queue(), second = new_queue();
    cl_mem buffer = new_buffer();
    for (int left = 500; left >= 0; --left) {
        clEnqueueFillBuffer(first, buffer, &zero, sizeof zero, 0, bytes, 0, NULL, NULL);
        if (left > 0 || !faulty) clFinish(first);
        clEnqueueFillBuffer(second, buffer, &zero, sizeof zero, 0, bytes, 0, NULL, NULL);
        clFinish(second);
        if (left == 1) usleep(300000);
    }
    clFinish(first);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(first);
    clReleaseCommandQueue(second);
}

// Three fills behind a user event that is cancelled, or else never set.
static void held_back(int cancels) {
    cl_command_queue queue = new_queue();
    cl_mem buffer = new_buffer();
    cl_event gate = clCreateUserEvent(context, NULL), filled[3];
    usleep(300000);
    for (int i = 0; i < 3; ++i)
        clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, 0, bytes, 1, &gate, &filled[i]);
    usleep(50000);
    if (cancels) clSetUserEventStatus(gate, -1);
    puts("waiting");
    fflush(stdout);
    clWaitForEvents(3, filled);
}

int main(int argc, char** argv) {
    cl_platform_id platform;
    if (argc < 2 || clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        return EXIT_FAILURE;
    }
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    if (strcmp(argv[1], "pipeline") == 0) pipeline();
    if (strcmp(argv[1], "many") == 0) many(atoi(argv[2]));
    if (strcmp(argv[1], "suspicious") == 0) suspicious();
    if (strcmp(argv[1], "faults") == 0) faults();
    if (strcmp(argv[1], "late-race") == 0) late_race(argc > 2);
    if (strcmp(argv[1], "held-back") == 0) held_back(argc > 2);
    clReleaseContext(context);
}
