// What OpenCL C 2.0 adds.
//> build-or-skip -cl-std=CL2.0
//> buffer list 128 blank
//> buffer counters 16
//> launch append 32/8 list counters
//> print list counters

global int table[4] = {1, 2, 3, 4};

kernel void append(global int* list, global atomic_int* counters) {
    int place = atomic_fetch_add(counters, 1);
    int old = atomic_exchange((global atomic_uint*)counters + 1, 1);
    global int* target = list;
#ifndef POCL_DEVICE_ADDRESS_BITS
    local int tile[8];
    int *far = list, *near = tile;
    global int* converted = to_global(far);
    target = converted;
    to_local(near)[get_local_id(0)] = old;
    old = tile[get_local_id(0)];
#endif
    target[place] = table[place % 4] + old;
}
