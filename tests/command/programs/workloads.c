// Correct programs with known profiles and uploads. Tests find lines by their "mark:" comments.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 20, SMALL = 4096, LARGE = 1 << 20, PAUSE_US = 5000 };

static cl_platform_id platform;
static cl_device_id devices[2];
static cl_uint device_count;
static cl_context context;
static cl_program program;
static cl_kernel work;
static cl_command_queue queue;
static cl_mem input, output;
static char table[LARGE], result[SMALL];

static cl_program build(const char* options) {
    const char* source =
        "kernel void work(global const uint* in, global uint* out, int steps) {\n"
        "    uint x = in[0];\n"
        "    for (int i = 0; i < steps; ++i) x = 5 * x + in[x & 255];\n"
        "    out[0] = x;\n"
        "}\n"
        "kernel void misdeclared(global uint* only_read, global const uint* written, int steps) {\n"
        "    *(global uint*)written += only_read[0] + steps;\n"
        "}\n";
    cl_program made = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(made, 0, NULL, options, NULL, NULL);  // mark: build
    return made;
}

static void launch(cl_command_queue on, cl_kernel kernel, int steps, const cl_event* after, cl_event* done) {
    const size_t one = 1;
    clSetKernelArg(kernel, 2, sizeof steps, &steps);
    clEnqueueNDRangeKernel(on, kernel, 1, NULL, &one, &one, after ? 1 : 0, after, done);  // mark: launch
}

static cl_kernel kernel_for(cl_mem in, cl_mem out) {
    cl_kernel kernel = clCreateKernel(program, "work", NULL);
    clSetKernelArg(kernel, 0, sizeof in, &in);
    clSetKernelArg(kernel, 1, sizeof out, &out);
    return kernel;
}

static cl_mem make(size_t bytes) {
    return clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, table, NULL);
}

static void upload(cl_mem to, size_t offset, size_t bytes) {
    clEnqueueWriteBuffer(queue, to, CL_TRUE, offset, bytes, table, 0, NULL, NULL);  // mark: upload
}

/// Prints its own events' figures: the kernels' seconds, and those from the first start to the last end.
static void sleeper(void) {
    cl_command_queue timed = clCreateCommandQueue(context, devices[0], CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_ulong first = 0, last = 0, in_kernels = 0;
    for (int round = 0; round < ROUNDS; ++round) {
        cl_event events[3];
        clEnqueueWriteBuffer(timed, input, CL_FALSE, 0, LARGE, table, 0, NULL, &events[0]);  // mark: table
        launch(timed, work, 100000, NULL, &events[1]);
        clEnqueueReadBuffer(timed, output, CL_TRUE, 0, SMALL, result, 0, NULL, &events[2]);  // mark: read
        for (int i = 0; i < 3; ++i) {
            cl_ulong start = 0;
            clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
            clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof last, &last, NULL);
            if (first == 0) first = start;
            if (i == 1) in_kernels += last - start;
            clReleaseEvent(events[i]);
        }
        usleep(PAUSE_US);
    }
    printf("%.9f %.9f\n", (double)in_kernels / 1e9, (double)(last - first) / 1e9);
    clReleaseCommandQueue(timed);
}

/// Keeps the second device idle behind the first: by an event, and then by a blocking call.
static void two_devices(void) {
    if (device_count < 2) exit(77);
    cl_command_queue second = clCreateCommandQueue(context, devices[1], 0, NULL);
    const int zero = 0;
    cl_mem other = make(SMALL);
    clEnqueueFillBuffer(second, other, &zero, sizeof zero, 0, SMALL, 0, NULL, NULL);
    clFinish(second);
    // Or the launch might be over before the fill is there to wait for it.
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event done;
    launch(queue, work, 30000000, &gate, &done);
    clFlush(queue);
    clEnqueueFillBuffer(second, other, &zero, sizeof zero, 0, SMALL, 1, &done, NULL);  // mark: dependent
    clFlush(second);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(second);
    launch(queue, work, 30000000, NULL, NULL);
    clFinish(queue);  // mark: finish
    clEnqueueFillBuffer(second, other, &zero, sizeof zero, 0, SMALL, 0, NULL, NULL);
    clFinish(second);
    clReleaseEvent(done);
    clReleaseEvent(gate);
    clReleaseMemObject(other);
    clReleaseCommandQueue(second);
}

static void held_up(void) {
    upload(input, 0, SMALL);
    clReleaseProgram(build("-DAGAIN"));
    upload(output, 0, SMALL);
    cl_event gate = clCreateUserEvent(context, NULL);
    clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
    clEnqueueCopyBuffer(queue, input, output, 0, 0, SMALL, 0, NULL, NULL);  // mark: gated
    clFlush(queue);
    usleep(4 * PAUSE_US);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
    clReleaseEvent(gate);
}

static void* launch_some(void* count) {
    cl_command_queue own = clCreateCommandQueue(context, devices[0], 0, NULL);
    cl_mem out = make(SMALL);
    cl_kernel kernel = kernel_for(input, out);
    for (long i = 1; i <= *(long*)count; ++i) {
        launch(own, kernel, 1, NULL, NULL);
        if (i % 500 == 0) clFinish(own);
    }
    clFinish(own);
    clReleaseKernel(kernel);
    clReleaseMemObject(out);
    clReleaseCommandQueue(own);
    return NULL;
}

static void on_threads(long count) {
    pthread_t threads[3];
    for (int i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, launch_some, &count);
    for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
}

static void repeated_uploads(void) {
    for (int round = 0; round < ROUNDS; ++round) {
        upload(input, 0, SMALL);
        upload(input, SMALL, SMALL / 2);
        launch(queue, work, 1, NULL, NULL);
    }
    clFinish(queue);
}

static void misdeclared_uploads(void) {
    cl_kernel kernel = clCreateKernel(program, "misdeclared", NULL);
    clSetKernelArg(kernel, 0, sizeof input, &input);
    clSetKernelArg(kernel, 1, sizeof output, &output);
    for (int round = 0; round < ROUNDS; ++round) {
        upload(input, 0, SMALL / 2);
        upload(output, 0, SMALL);
        launch(queue, kernel, 1, NULL, NULL);
    }
    clFinish(queue);
    clReleaseKernel(kernel);
}

static void needed_uploads(void) {
    cl_mem buffers[6];
    for (int i = 0; i < 6; ++i) buffers[i] = make(LARGE);
    const cl_buffer_region front = {0, SMALL};
    cl_mem part = clCreateSubBuffer(buffers[5], 0, CL_BUFFER_CREATE_TYPE_REGION, &front, NULL);
    static char relay[SMALL], changing[LARGE];
    for (int round = 0; round < 2 * ROUNDS; ++round) {
        upload(output, 0, SMALL);
        launch(queue, work, 1, NULL, NULL);
        upload(buffers[0], 0, SMALL);
        char* view = clEnqueueMapBuffer(queue, buffers[0], CL_TRUE, CL_MAP_WRITE, 0, 1, 0, NULL, NULL, NULL);
        clEnqueueUnmapMemObject(queue, buffers[0], view, 0, NULL, NULL);
        upload(buffers[1], 0, SMALL);
        upload(buffers[1], 1, SMALL);
        upload(buffers[2], 0, 16);
        upload(buffers[5], 0, SMALL);
        clEnqueueFillBuffer(queue, part, &round, sizeof round, 0, sizeof round, 0, NULL, NULL);
        // No sample has this byte.
        changing[1000] = (char)round;
        clEnqueueWriteBuffer(queue, buffers[3], CL_TRUE, 0, LARGE, changing, 0, NULL, NULL);
        // At the enqueue the relay still holds the same zeros.
        clEnqueueReadBuffer(queue, part, CL_FALSE, 0, SMALL, relay, 0, NULL, NULL);
        clEnqueueWriteBuffer(queue, buffers[4], CL_FALSE, 0, SMALL, relay, 0, NULL, NULL);
        clFinish(queue);
        memset(relay, 0, sizeof relay);
    }
    clReleaseMemObject(part);
    for (int i = 0; i < 6; ++i) clReleaseMemObject(buffers[i]);
}

/// Only the first 40 repeats are true ones.
static void alternating_uploads(void) {
    for (int round = 0; round < 100; ++round) {
        if (round > 40) table[1000] = (char)(round % 2);
        upload(input, 0, LARGE);
    }
}

static void svm_copies(void) {
    enum { BYTES = 16 * LARGE };
    char* shared = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
    char* plain = calloc(BYTES, 1);
    upload(input, 0, SMALL);
    clEnqueueSVMMemcpy(queue, CL_TRUE, shared, plain, BYTES, 0, NULL, NULL);  // mark: svm
    clEnqueueSVMMemcpy(queue, CL_FALSE, shared, plain, BYTES, 0, NULL, NULL);
    clFinish(queue);
    upload(output, 0, SMALL);
    clSVMFree(context, shared);
    free(plain);
}

static void CL_CALLBACK set_flag(cl_event event, cl_int status, void* flag) {
    (void)event;
    (void)status;
    atomic_store((atomic_int*)flag, 1);
}

/// Learns of its launches' ends without a wait, and is then cut short.
static void never_wait(int polls) {
    for (int round = 0; round < 2; ++round) {
        if (round > 0 && !polls) usleep(110000);
        cl_event done;
        launch(queue, work, 1, NULL, &done);
        clFlush(queue);
        atomic_int is_done = 0;
        if (!polls) clSetEventCallback(done, CL_COMPLETE, set_flag, &is_done);
        for (cl_int status = CL_QUEUED; status > CL_COMPLETE && !atomic_load(&is_done); usleep(100)) {
            if (polls) clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
        }
        clReleaseEvent(done);
    }
    _exit(0);
}

static void print_device_types(void) {
    cl_device_type type = 0;
    cl_uint cpus = 0;
    cl_int code = 0;
    clGetDeviceInfo(devices[0], CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 0, NULL, &cpus);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    clReleaseContext(clCreateContextFromType(properties, CL_DEVICE_TYPE_GPU, NULL, NULL, &code));
    printf("gpu %d cpu %d cpus %u context %d\n", (type & CL_DEVICE_TYPE_GPU) != 0,
           (type & CL_DEVICE_TYPE_CPU) != 0, cpus, code);
    launch(queue, work, 1, NULL, NULL);
    clFinish(queue);
}

int main(int argc, char** argv) {
    const char* name = argv[1];
    const int wants_gpu = !strcmp(name, "gpu-only");
    clGetPlatformIDs(1, &platform, NULL);
    if (clGetDeviceIDs(platform, wants_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL, 2, devices,
                       &device_count))
        return 0;
    if (device_count > 2) device_count = 2;
    context = clCreateContext(NULL, device_count, devices, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, devices[0], 0, NULL);
    program = build("");
    input = make(LARGE);
    output = make(SMALL);
    work = kernel_for(input, output);

    if (wants_gpu) print_device_types();
    if (!strcmp(name, "sleeper")) sleeper();
    if (!strcmp(name, "two-devices")) two_devices();
    if (!strcmp(name, "held-up")) held_up();
    if (!strcmp(name, "threads") && argc > 2) on_threads(atol(argv[2]));
    if (!strcmp(name, "repeated-uploads")) repeated_uploads();
    if (!strcmp(name, "misdeclared-uploads")) misdeclared_uploads();
    if (!strcmp(name, "alternating-uploads")) alternating_uploads();
    if (!strcmp(name, "polls") || !strcmp(name, "callbacks")) never_wait(!strcmp(name, "polls"));
    if (!strcmp(name, "svm-copies")) svm_copies();
    if (!strcmp(name, "needed-uploads")) needed_uploads();

    clReleaseKernel(work);
    clReleaseMemObject(input);
    clReleaseMemObject(output);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
