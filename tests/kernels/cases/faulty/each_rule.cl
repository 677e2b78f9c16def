// One fault for each rule, in kernels so small that an emulated processor can build them.
//> build -cl-finite-math-only
//> buffer data 64
//> buffer fixed 64 read-only
//> buffer fresh 64 blank
//> buffer packed 4
//> launch memory 4/4 data fixed fresh packed 2
//> launch group 4x2/4x1 data

typedef struct {
    float mass, charge;
} Body;

kernel void memory(global int* data, global int* fixed, global const int* fresh, constant Body* body, int two) {  //! argument-mismatch.struct body
    int i = get_global_id(0);
    data[0] = i;  //! kernel-race.group data +0
    if (i != 0) return;
    data[8 * two] = 1;  //! kernel-out-of-bounds.write data
    fixed[0] = 1;  //! access-flags.write fixed
    data[1] = fresh[0];  //! uninitialized-read.memory fresh
    data[2] = *(global int*)((global char*)data + 16 + two);  //! misaligned-access.pointer data
    data[3] = isnan(body->mass);  //! unsafe-math.finite memory
}

kernel void group(global int* data) {  //! range-mismatch.unused-dimension group
    int l = get_local_id(0);
    data[8 + l] = l;
    if (l < 2) barrier(CLK_LOCAL_MEM_FENCE);  //! barrier-divergence.barrier group
}
