// Each part has its own macros, and its own static functions.
//> header shared.h linked/shared.h
//> compile linked.cl -D STEP=1
//> compile linked/library.cl -I linked -D STEP=2
//> link
//> buffer in 128
//> buffer out 64
//> launch caller 16/8 in out
//> print out

#include "shared.h"

static int weight(void) { return 10; }

kernel void caller(global const int* in, global int* out) {
    int i = get_global_id(0);
    Span span = {i, i + 16};
    out[i] = weight() * stepped(in, i) + ends_of(in, span);
}
