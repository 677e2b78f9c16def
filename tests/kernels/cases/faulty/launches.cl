// Faults that show in a launch's arguments, range and options.
//> build -cl-fast-relaxed-math
//> buffer packed 16
//> buffer sink 1024
//> launch short_buffer 1/1 packed sink
//> launch by_rows 64/8 sink 8
//> launch by_columns 8x4/8x1 sink
//> launch off_by_one 4x8/1x8 sink

typedef struct {
    float mass;
    float3 position;
} Body;

kernel void short_buffer(constant Body* body, global float* sink) {  //! argument-mismatch.struct body | has 16 bytes | takes 32 | clCreateBuffer
    *sink = isnan(body->mass) ? 0 : 1;  //! unsafe-math.finite short_buffer | warning
}

kernel void by_rows(global int* grid, int width) {
    grid[get_global_id(1) * width + get_global_id(0)] = 1;  //! range-mismatch.missing-dimension by_rows | warning | 64 work-items
    // With these options, the twin runs on a copy.
    if (get_global_id(0) < 2) grid[100] += 0.5f * width;  //! kernel-race.group grid +0
}

kernel void by_columns(global int* row) {  //! range-mismatch.unused-dimension by_columns | 4 work-items in dimension 1
    row[get_global_id(0)] = 1;
}

kernel void off_by_one(global int* grid) {  //! range-mismatch.unused-dimension off_by_one | 4 work-items in dimension 0
    grid[get_global_id(2) * 8 + get_global_id(1)] = 1;
}
