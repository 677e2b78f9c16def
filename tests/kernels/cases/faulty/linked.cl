//> header shapes.h linked/shapes.h
//> compile linked.cl -D STEP=0
//> compile linked/library.cl -D STEP=1
//> link
//> buffer in 64
//> buffer sink 64
//> launch caller 16/8 in sink

#include "shapes.h"

kernel void caller(global const int* in, global int* sink) {
    int i = get_global_id(0);
    sink[i] = in[i + STEP] + next_of(in, i) + previous_of(in, i);
}
