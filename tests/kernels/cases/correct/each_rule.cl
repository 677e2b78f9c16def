// The kernels of faulty/each_rule.cl, mended.
//> build
//> buffer data 128
//> buffer changed 64
//> buffer filled 64
//> buffer whole 8
//> launch memory 4/4 data changed filled whole 2
//> launch group 4/4 data
//> print data

typedef struct {
    float mass, charge;
} Body;

kernel void memory(global int* data, global int* changed, global const int* filled, constant Body* body, int two) {
    int i = get_global_id(0);
    data[20 + i] = i;
    if (i != 0) return;
    data[8 * two] = 1;
    changed[0] = 1;
    data[1] = filled[0];
    data[2] = *(global int*)((global char*)data + 16 + 2 * two);
    data[3] = isnan(body->mass);
}

kernel void group(global int* data) {
    int l = get_local_id(0);
    data[8 + l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
}
