#include <stdlib.h>

static void* volatile kept;

static void grow_and_lose(void) {
    for (int i = 0; i < 10; ++i) kept = realloc(malloc(1), 1000);
}

int main(void) { grow_and_lose(); }
