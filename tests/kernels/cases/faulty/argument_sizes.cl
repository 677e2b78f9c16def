// This is skipped on a driver that refuses such values itself.
//> build
//> buffer sink 64
//> launch values 1 sink zeros:8 zeros:16

typedef float real;

typedef struct {
    float mass;
    float3 position;
} Body;

kernel void values(global real* sink, real scale, Body body) {  //! argument-mismatch.size scale | takes 4 bytes, and was given 8  //! argument-mismatch.size body | takes 32 bytes, and was given 16
    *sink = scale * body.mass;
}
