// Faults that show in a launch's arguments, range and options.
//> build -cl-fast-relaxed-math
//> buffer packed 16
//> buffer sink 1024
//> launch short_buffer 1/1 packed sink
//> launch by_rows 64/8 sink 8
//> launch by_columns 8x4/8x1 sink

typedef struct {
    float mass;
    float3 position;
} Body;

kernel void short_buffer(constant Body* body, global float* sink) {  //! argument-mismatch.struct body | has 16 bytes | takes 32 | clCreateBuffer
    *sink = isnan(body->mass) ? 0 : 1;  //! unsafe-math.finite short_buffer | warning
}

kernel void by_rows(global int* grid, int width) {
    grid[get_global_id(1) * width + get_global_id(0)] = 1;  //! range-mismatch.missing-dimension by_rows | warning | 64 work-items
}

kernel void by_columns(global int* row) {  //! range-mismatch.unused-dimension by_columns | 4 work-items in dimension 1
    row[get_global_id(0)] = 1;
}
