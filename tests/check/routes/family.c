/* Works in a parent and in a forked child that has closed every descriptor and cleared its environment. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define API(name) name
#include "work.h"

int main(void) {
    const pid_t child = fork();
    if (child == 0) {
        cl_uint count = 0;
        clGetPlatformIDs(0, NULL, &count);
        clearenv();
        close_range(0, ~0U, 0);
        return work();
    }
    int status = 0;
    waitpid(child, &status, 0);
    return status | work();
}
