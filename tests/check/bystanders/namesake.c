// A library that keeps an OpenCL function in a variable of the same name.
#include <dlfcn.h>
#include <stdio.h>

int (*clGetPlatformIDs)(unsigned entries, void* platforms, unsigned* count);

int run_work(void) {
    if (!clGetPlatformIDs)
        *(void**)&clGetPlatformIDs = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetPlatformIDs");
    unsigned count = 0;
    const int code = clGetPlatformIDs(0, NULL, &count);
    printf("%u platforms\n", count);
    return code;
}
