// The source comes in strings that end in the middle of words, and is built a second time with other options.
//> build-in-pieces 37 -I includes -D REACH=0
//> rebuild -I includes -D REACH=1 -DLOOK_AHEAD
//> buffer in 64
//> buffer sink 64
//> launch outer 16/8 in sink

#include "neighbours.h"

kernel void inner(global const int* in, global int* sink) {
    sink[get_global_id(0)] += in[get_global_id(0) + REACH];  //! kernel-out-of-bounds.read in | inner | kernel 'outer'
}

kernel void outer(global const int* in, global int* sink) {
    int i = get_global_id(0), sum = left_of(in, i);
#ifdef LOOK_AHEAD
    sum += RIGHT_OF(in, i);  //! kernel-out-of-bounds.read in | index 16 | neighbours.h
#endif
    sum += TWICE(in[i + 2]);  //! kernel-out-of-bounds.read in
    sink[i] = sum;
    inner(in, sink);
}
