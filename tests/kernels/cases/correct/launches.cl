// Arguments, ranges and options that fit their kernels.
//> build -cl-fast-relaxed-math
//> buffer body 32
//> buffer grid 256
//> buffer terms 4096
//> buffer sums 256 blank
//> launch by_rows 8x8/8x1 grid 8 body zeros:32 zeros:4 terms sums 1024
//> print sums
// One row, rounded up to whole groups.
//> launch by_rows 8/8 grid 5
//> launch by_rows 8x4x1/8x1x1 grid 8
//> print grid

typedef float real;

typedef struct {
    float mass;
    float3 position;
} Body;

kernel void by_rows(global int* grid, int width, constant Body* body, Body given, real scale,
                    global const int* terms, global float* sums, int count) {
    // The compiler may add these up in any order, and would choose another for the twin.
    float sum = 0;
    for (int k = 0; k < count; ++k) sum += terms[k] * 0.37f * (get_global_id(0) + 0.1f);
    sums[get_global_id(1) * width + get_global_id(0)] = sum;
    grid[get_global_id(1) * width + get_global_id(0)] += 1 + body->mass + given.position.z * scale;
}
