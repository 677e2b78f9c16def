// A service with the habits that its arguments name. It prints "ready PID" after 3,000 rounds, stands still
// until SIGTERM, and then releases everything. With "goes-on" it works on slowly instead. Its threads take
// turns, so that each run has the same course. Tests find lines by their "mark:" comments.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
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
static cl_event window[500], copied_window[500];
static cl_mem cache[600];
static cl_mem history;
static Buffers seldom, stairs, left_behind, late, of_threads, pool, warming, batch, held;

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

static void hold(cl_mem buffer) {
    clRetainMemObject(buffer);  // mark: retain
    held.buffers[held.count++] = buffer;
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

static void keep_by_retaining(void) {
    cl_mem made = make(256);
    hold(made);
    clReleaseMemObject(made);
}

static void on_a_new_thread(void* (*work)(void*), void* argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, argument);
    pthread_join(thread, NULL);
}

static void stay_bounded_in_many_ways(size_t round, cl_command_queue queue) {
    cl_event* oldest = &window[round % 500];
    if (*oldest) clReleaseEvent(*oldest);
    clEnqueueMarkerWithWaitList(queue, 0, NULL, oldest);
    cl_event local;
    oldest = &copied_window[round % 500];
    if (*oldest) clReleaseEvent(*oldest);
    clEnqueueMarkerWithWaitList(queue, 0, NULL, &local);
    *oldest = local;
    replace(&cache[rand() % 600], 64 + (rand() % 4096));
    if (round == 1) add(&pool, 200);
    if (round % 20 == 0 && round <= 2700) add(&warming, 1);
    add(&batch, 1);
    if (round % 700 == 0) keep(&batch, 0);
}

static void answer_request(cl_command_queue queue, cl_mem data, cl_event* kept) {
    int value = 0;
    clEnqueueFillBuffer(queue, data, &value, sizeof value, 0, sizeof value, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof value, &value, 0, NULL, kept);  // mark: receipt
}

/// Each burst is longer than the last, so that the main thread's share of the commands keeps falling.
static void* serve_a_burst(void* round) {
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem data = make(sizeof(int));
    for (size_t i = 0; i < *(size_t*)round / 25; ++i) answer_request(queue, data, NULL);
    clReleaseMemObject(data);
    clReleaseCommandQueue(queue);
    return NULL;
}

static void follow_habits(size_t round, cl_command_queue queue) {
    if (has("shapes")) grow_in_many_ways(round);
    if (has("short-threads") && round % 30 == 0) on_a_new_thread(add_one, &of_threads);
    if (has("retains")) keep_by_retaining();
    if (has("bounded")) stay_bounded_in_many_ways(round, queue);
    if (has("other-thread") && round % 50 == 25) on_a_new_thread(serve_a_burst, &round);
}

static long microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec * 1000000) + (now.tv_nsec / 1000);
}

static void become_ready(long began) {
    // The warm-up's end then lies well back, however slow the rounds before it were.
    usleep((microseconds() - began) / 10);
    printf("ready %d\n", getpid());
    fflush(stdout);
    while (!stopping && !has("goes-on")) usleep(PAUSE_US);
}

static void serve(void) {
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem data = make(sizeof(int));
    const long began = microseconds();
    for (size_t round = 1; !stopping && round < MOST_HELD; ++round) {
        answer_request(queue, data, has("receipts") ? &receipts[round] : NULL);
        follow_habits(round, queue);
        if (round == READY_AFTER) become_ready(began);
        if (round > READY_AFTER) usleep(PAUSE_US);
    }
    clFinish(queue);
    clReleaseMemObject(data);
    clReleaseCommandQueue(queue);
}

static void stop(int signal_number) { stopping = signal_number; }

static void release_everything(void) {
    Buffers* const all[] = {&seldom, &stairs,  &left_behind, &late, &of_threads,
                            &pool,   &warming, &batch,       &held};
    for (size_t i = 0; i < sizeof all / sizeof *all; ++i) keep(all[i], 0);
    for (size_t i = 0; i < MOST_HELD; ++i) {
        if (receipts[i]) clReleaseEvent(receipts[i]);
        if (kernels[i]) clReleaseKernel(kernels[i]);
        if (i < 500 && window[i]) clReleaseEvent(window[i]);
        if (i < 500 && copied_window[i]) clReleaseEvent(copied_window[i]);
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
    serve();
    release_everything();
}
