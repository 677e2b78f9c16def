// Barriers under a condition that holds for whole groups, and then a tail that only one work-item runs.
// PoCL's compiler can turn a twin of this shape into one that never ends.
//> build
//> buffer out 4096
//> buffer starts 4096
//> launch sums 256/8 out starts
//> print out

static inline float sum_of_bin(global const int* starts, volatile local float* partial) {
    int bin = get_group_id(0), l = get_local_id(0), active = get_local_size(0);
    float sum = 0;
    for (int first = starts[bin]; first < starts[bin + 1] + 20; first += active) {
        int k = first + l;
        if (k < starts[bin + 1] + 20) sum += starts[k] + 1;
    }
    partial[l] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (active > 1) {
        active /= 2;
        if (l < active) partial[l] = partial[l] + partial[l + active];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return partial[0];
}

kernel void sums(global int* out, global int* starts) {
    local float partial[8];
    int bin = get_group_id(0);
    if (bin < starts[100] + 30) {
        float sum = sum_of_bin(starts, partial);
        if (get_local_id(0) == 0) {
            out[bin] = sum;
            if (sum > 0) out[bin + 100] = 1;
            else out[bin + 100] = 2;
        }
    }
}
