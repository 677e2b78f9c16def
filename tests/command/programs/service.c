// A service with the habits that its arguments name. It prints "ready PID" after 3,000 rounds, goes on more
// slowly until SIGTERM, and then releases everything. Tests find lines by their "mark:" comments.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READY_AFTER = 3000, PAUSE_US = 5000, MOST_HELD = 1 << 17 };

typedef struct {
    cl_mem buffers[MOST_HELD];
    size_t count;
} Buffers;

static cl_device_id device;
static cl_context context;
static cl_program program;
static char** habits;
static volatile sig_atomic_t stopping;

static cl_event receipts[MOST_HELD];
static cl_kernel kernels[MOST_HELD];
static cl_event window[500];
static cl_mem cache[600];
static cl_mem history;
static Buffers seldom, stairs, left_behind, late, of_threads, pool, warming, batch;

static int has(const char* habit) {
    for (char** each = habits; *each; ++each) {
        if (!strcmp(*each, habit)) return 1;
    }
    return 0;
}

static cl_mem make(size_t bytes) { return clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL); }

static void add(Buffers* to, size_t count) {
    for (size_t i = 0; i < count; ++i) to->buffers[to->count++] = make(256);
}

static void keep(Buffers* of, size_t count) {
    while (of->count > count) clReleaseMemObject(of->buffers[--of->count]);
}

static void replace(cl_mem* slot, size_t bytes) {
    if (*slot) clReleaseMemObject(*slot);
    *slot = make(bytes);
}

static void* add_one(void* to) {
    add(to, 1);  // mark: thread
    return NULL;
}

static void grow_in_many_ways(size_t round) {
    if (round % 100 == 0) add(&seldom, 1);   // mark: seldom
    if (round % 400 == 0) add(&stairs, 20);  // mark: stairs
    if (round > 2000) add(&late, 1);         // mark: late
    add(&left_behind, 1);                    // mark: left-behind
    if (round % 100 == 0) keep(&left_behind, round / 10);
    if (round % 10 == 0) replace(&history, 16 * round);                           // mark: larger
    if (round % 50 == 0) kernels[round] = clCreateKernel(program, "bump", NULL);  // mark: kernels
}

static void grow_on_a_new_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, add_one, &of_threads);
    pthread_join(thread, NULL);
}

static void stay_bounded_in_many_ways(size_t round, cl_command_queue queue) {
    cl_event* oldest = &window[round % 500];
    if (*oldest) clReleaseEvent(*oldest);
    clEnqueueMarkerWithWaitList(queue, 0, NULL, oldest);
    replace(&cache[rand() % 600], 64 + (rand() % 4096));
    if (round == 1) add(&pool, 200);
    if (round % 20 == 0 && round <= 2700) add(&warming, 1);
    add(&batch, 1);
    if (round % 700 == 0) keep(&batch, 0);
}

static void serve(void (*between_rounds)(size_t, cl_command_queue), int keeps_receipts, int is_main) {
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem data = make(sizeof(int));
    for (size_t round = 1; !stopping && round < MOST_HELD; ++round) {
        int value = 0;
        cl_event* kept = keeps_receipts ? &receipts[round] : NULL;
        clEnqueueFillBuffer(queue, data, &value, sizeof value, 0, sizeof value, 0, NULL, NULL);
        clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof value, &value, 0, NULL, kept);  // mark: receipt
        if (between_rounds) between_rounds(round, queue);
        if (round == READY_AFTER && is_main) {
            printf("ready %d\n", getpid());
            fflush(stdout);
        }
        if (round >= READY_AFTER && is_main) usleep(PAUSE_US);
        if (round >= READY_AFTER && !is_main) usleep(PAUSE_US / 10);
    }
    clFinish(queue);
    clReleaseMemObject(data);
    clReleaseCommandQueue(queue);
}

static void follow_habits(size_t round, cl_command_queue queue) {
    if (has("shapes")) grow_in_many_ways(round);
    if (has("short-threads") && round % 30 == 0) grow_on_a_new_thread();
    if (has("bounded")) stay_bounded_in_many_ways(round, queue);
}

static void* serve_beside(void* unused) {
    serve(NULL, 0, 0);
    return unused;
}

static void stop(int signal_number) { stopping = signal_number; }

static void release_everything(void) {
    Buffers* const all[] = {&seldom, &stairs, &left_behind, &late, &of_threads, &pool, &warming, &batch};
    for (size_t i = 0; i < sizeof all / sizeof *all; ++i) keep(all[i], 0);
    for (size_t i = 0; i < MOST_HELD; ++i) {
        if (receipts[i]) clReleaseEvent(receipts[i]);
        if (kernels[i]) clReleaseKernel(kernels[i]);
        if (i < 500 && window[i]) clReleaseEvent(window[i]);
        if (i < 600 && cache[i]) clReleaseMemObject(cache[i]);
    }
    if (history) clReleaseMemObject(history);
    if (program) clReleaseProgram(program);
    clReleaseContext(context);
}

int main(int argc, char** argv) {
    (void)argc;
    habits = argv + 1;
    cl_platform_id platform;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    if (has("shapes")) {
        const char* source = "kernel void bump(global int* data) { *data += 1; }";
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        clBuildProgram(program, 0, NULL, "", NULL, NULL);
    }
    signal(SIGTERM, stop);

    pthread_t other;
    const int has_other = has("other-thread") && pthread_create(&other, NULL, serve_beside, NULL) == 0;
    serve(follow_habits, has("receipts"), 1);
    if (has_other) pthread_join(other, NULL);
    release_everything();
}
