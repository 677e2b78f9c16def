// What resembles a race or a divergent barrier.
//> build
//> buffer data 512
//> buffer out 128 blank
//> launch ordered 32/8 data data out 24
//> print out
//> repeat 2 ordered 32/8
//> print data out

typedef struct {
    int mass, force;
} Body;

int mass_of(Body body) { return body.mass; }

int total_of(local int* values, int l) {
    for (int reach = 4; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < reach) values[l] += values[l + reach];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return values[0];
}

kernel void ordered(global int* data, global const int* alias, global int* out, int count) {
    local int tile[8], flag;
    local char bytes[8];
    local int4 lanes;
    int i = get_global_id(0), l = get_local_id(0), sum = 0;
    out[i] = 0;
    // The whole group leaves.
    if (i - l >= count) return;

    flag = 1;
    data[64] = count;
    atomic_add(data + 65, i);
    atomic_max(data + 66, i);
    sum += data[67];
    // Parts that are loaded and not used, a store of what is there, and a read that only saves an atomic.
    global Body* bodies = (global Body*)(data + 68);
    Body first = bodies[0];
    int4 corner = vload4(18, data);
    if (i == 1) bodies[0].force = data[75] = 7;
    sum += first.mass + mass_of(bodies[0]) + (corner * 2).xyz.z;
    data[80 + i] = min(data[80 + i], data[80] + l);
    if (i < 4) data[76 + i] |= data[76] & 1 << l;
    if (i + 200 > data[127]) atomic_max(data + 127, i + 200);
    bytes[l] = l;
    if (l == 0) lanes.x = 1;
    if (l == 1) lanes.y = 2;
    tile[l] = data[i] += i;
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    sum += alias[i] + data[i - l + (l + 1) % 8] + bytes[7 - l] + flag + lanes.x + lanes.y;
    sum += ((local char*)&flag)[1] + vload2(1, bytes).y;
    sum += total_of(tile, l);

    for (int round = 0; round <= get_group_id(0); ++round) {
        barrier(CLK_LOCAL_MEM_FENCE);
        tile[l] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; ++k) {
            if (k == l) break;
            if (k % 2) continue;
            sum += tile[k];
        }
    }
    if (get_group_id(0) == 1) barrier(CLK_LOCAL_MEM_FENCE);
    if (l > 5) return;
    out[i] = sum;
}
