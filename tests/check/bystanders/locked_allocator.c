// An allocator that unmaps under its own lock. With an argument, a buffer goes on using that memory.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "context.h"

enum { large = 8 << 20 };

void* __libc_malloc(size_t size);  // NOLINT(bugprone-reserved-identifier)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void* malloc(size_t size) {
    pthread_mutex_lock(&lock);
    void* block = __libc_malloc(size);
    pthread_mutex_unlock(&lock);
    return block;
}

static void* take(void) {
    return mmap(NULL, large, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void* give_back(void* block) {
    pthread_mutex_lock(&lock);
    munmap(block, large);
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(int argc, char** argv) {
    (void)argv;
    cl_context context = open_context();
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    void* host = take();
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, large, host, NULL);
    pthread_t thread = 0;
    pthread_create(&thread, NULL, give_back, argc > 1 ? host : take());
    pthread_join(thread, NULL);

    // Cancelled, so that the driver never touches the memory.
    cl_event held = clCreateUserEvent(context, NULL);
    clEnqueueFillBuffer(queue, buffer, "", 1, 0, 1, 1, &held, NULL);
    clSetUserEventStatus(held, -1);
    clFinish(queue);
    clReleaseEvent(held);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    puts("done");
    return clReleaseContext(context);
}
