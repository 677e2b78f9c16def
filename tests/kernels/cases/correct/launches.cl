// Arguments, ranges and options that fit their kernels.
//> build -cl-fast-relaxed-math
//> buffer body 32
//> buffer grid 256
//> launch by_rows 8x8/8x1 grid 8 body zeros:32 zeros:4
// One row, rounded up to whole groups.
//> launch by_rows 8/8 grid 5
//> launch by_rows 8x4x1/8x1x1 grid 8
//> print grid

typedef float real;

typedef struct {
    float mass;
    float3 position;
} Body;

kernel void by_rows(global int* grid, int width, constant Body* body, Body given, real scale) {
    grid[get_global_id(1) * width + get_global_id(0)] += 1 + body->mass + given.position.z * scale;
}
