/* Links no OpenCL library.
     opener loader NAME      opens that loader, works, and closes it
     opener plugin PATH      opens a plug-in that is linked to a loader
     opener deep PATH        the same, with RTLD_DEEPBIND, which passes by preloaded symbols
     opener lookups          tells what dlsym finds */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void* library;

#define API(name) ((__typeof__(name)*)dlsym(library, #name))
#include "work.h"

static int report_lookups(void) {
    printf("OpenCL %s\n", dlsym(RTLD_DEFAULT, "clGetPlatformIDs") ? "present" : "absent");
    /* Seen from here, the next dlsym is whichever this program calls. */
    printf("next is %s\n", dlsym(RTLD_NEXT, "dlsym") == (void*)dlsym ? "next to the program" : "elsewhere");
    return 0;
}

int main(int argc, char** argv) {
    if (argc < 3) return report_lookups();
    library = dlopen(argv[2], RTLD_NOW | (strcmp(argv[1], "deep") == 0 ? RTLD_DEEPBIND : 0));
    if (!library) return 2;
    const int status =
        strcmp(argv[1], "loader") == 0 ? work() : ((int (*)(void))dlsym(library, "run_work"))();
    return status | dlclose(library);
}
