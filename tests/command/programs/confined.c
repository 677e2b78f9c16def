// Runs a command in the confinement that its first argument names, or counts a signal.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { not_permitted = 77 };

// Blocked and taken one by one, so that two signals cannot merge into one call of a handler.
static int count_signals(int number) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    sigprocmask(SIG_BLOCK, &one, NULL);
    puts("ready");
    fflush(stdout);
    int count = sigwaitinfo(&one, NULL) == number;
    puts("first");
    fflush(stdout);
    const struct timespec quiet = {.tv_sec = 1};
    while (sigtimedwait(&one, NULL, &quiet) == number) ++count;
    printf("received %d\n", count);
    return 0;
}

int main(int argc, char** argv) {
    if (argc < 3) return 2;
    if (!strcmp(argv[1], "count")) return count_signals(atoi(argv[2]));
    if (!strcmp(argv[1], "non-blocking")) {
        fcntl(STDERR_FILENO, F_SETPIPE_SZ, 4096);
        fcntl(STDERR_FILENO, F_SETFL, O_NONBLOCK);
    }
    if (!strcmp(argv[1], "no-network") && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) return not_permitted;
    execvp(argv[2], argv + 2);
    return 127;
}
