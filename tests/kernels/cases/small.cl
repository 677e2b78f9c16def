// For the tests that bring their own scripts. They share these kernels, so the driver builds them once.

kernel void shifted(global const int* in, global int* out, int shift) {
    size_t i = get_global_id(0);
    out[i] = in[i + shift];
}

kernel void collide(global int* out, int group) {
    if (get_group_id(0) == group) out[0] = get_local_id(0);
}

// Neither parameter is const, and only one is written.
kernel void gather(global int* table, global int* out) { out[get_global_id(0)] = table[0]; }

kernel void spill(global int* part, int index) { part[index] = -1; }

kernel void total(global const int* in, global int* out, int length) {
    int sum = get_local_id(0);
    for (int k = 0; k < length; ++k) sum += in[k];
    out[0] = sum;
}

kernel void count(global int* counts, int rounds) {
    for (int k = 0; k < rounds; ++k) counts[get_global_id(0)] += k;
}
