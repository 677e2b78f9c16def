//> build
//> buffer sink 256
//> launch under_a_condition 8/8 sink
//> launch after_a_return 16/8 sink 12
//> launch unequally_often 8/8 sink

kernel void under_a_condition(global int* sink) {
    int l = get_local_id(0);
    if (l < 4) {
        barrier(CLK_LOCAL_MEM_FENCE);  //! barrier-divergence.barrier under_a_condition | arrives
    }
    sink[l] = l;
}

kernel void after_a_return(global int* sink, int count) {
    int i = get_global_id(0);
    if (i >= count) return;
    barrier(CLK_LOCAL_MEM_FENCE);  //! barrier-divergence.barrier after_a_return | work-item 12 leaves
    sink[i] = i;
}

void meet(void) {
    barrier(CLK_LOCAL_MEM_FENCE);  //! barrier-divergence.barrier unequally_often
}

kernel void unequally_often(global int* sink) {
    int l = get_local_id(0);
    for (int k = l; k < 12; k += 8) meet();
    sink[l] = l;
}
