// Leaves itself room for its events, but not for the checker's records of them as well.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "context.h"

enum { sample = 20000, count = 400000 };

static cl_event events[count];

static long data_bytes(void) {
    long pages = 0;
    FILE* file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %*d %*d %*d %*d %ld", &pages) != 1) abort();
    fclose(file);
    return pages * getpagesize();
}

int main(void) {
    cl_context context = open_context();
    const long before = data_bytes();
    for (int i = 0; i < count; ++i) {
        if (i == sample) {
            const rlim_t room = before + ((data_bytes() - before) * (count / sample) * 17 / 20);
            setrlimit(RLIMIT_DATA, &(struct rlimit){room, room});
        }
        events[i] = clCreateUserEvent(context, NULL);
        if (!events[i]) return EXIT_FAILURE;
    }
    for (int i = 0; i < count; ++i) clReleaseEvent(events[i]);
    puts("done");
    return clReleaseContext(context);
}
