// OpenCL is optional here, and the program is linked without a loader.
#include <stdio.h>

extern int clGetPlatformIDs(unsigned entries, void* platforms, unsigned* count) __attribute__((weak));

int main(void) { return puts(clGetPlatformIDs ? "with OpenCL" : "without OpenCL") < 0; }
