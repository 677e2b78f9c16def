// Corners of the language, in which a rewriter can lose, repeat or reorder something.
//> build -D SCALE=3 -DNAME=corners -cl-std=CL1.2
//> buffer in 256 read-only
//> buffer out 2048
//> repeat 3 corners 4/4+2 in out
//> print out

#define JOIN(a, b) a##b
#define SWAP(a, b)   \
    do {             \
        int t = (a); \
        (a) = (b);   \
        (b) = t;     \
    } while (0)

enum Slot { first = 1, second };
typedef global int* Row;
typedef union {
    float real;
    uchar bytes[4];
} Bits;
struct Nest {
    struct {
        short parts[2];
    } inner[2];
    int4 lanes;
};
constant struct Nest fixed = {{{{1, 2}}, {{3, 4}}}, (int4)(5, 6, 7, 8)};
constant char text[] = "a\"b // c";

int bump(int* counter) { return (*counter)++; }
static inline struct Nest nest_of(int seed);
__attribute__((overloadable)) int load(global const int* p) { return *p; }
__attribute__((overloadable)) int load(int* p) { return -*p; }
int corner(int rows[2][2]) { return rows[1][1]; }
void nothing() {}

kernel void helper(Row row, int value) { row[30] = value; }

__attribute__((reqd_work_group_size(4, 1, 1))) kernel void NAME(global const int* restrict in,
                                                                global int* restrict out) {
    const int i = get_global_id(0);
    Row row = out + 64 * (i - get_global_offset(0)), cursor = row;
    int n = 0, square[2][2] = {{i, in[1]}, [1] = {in[2], in[i]}};

    *cursor++ = in[n++];
    *cursor++ += in[bump(&n)] * SCALE;
    row[n++] <<= 2;
    row[bump(&n)]--;
    row[4] = row[5] = ++row[6] + row[7]++;
    row[8] = (n++, in[n]) + (0 && in[n++]) + (1 || in[n++]) + sizeof(in[n++]);
    row[9] = n + __OPENCL_VERSION__ + __LINE__ + text[i] + JOIN(sec, ond) + in[second];
    SWAP(row[10], row[11]);
    ((global uchar*)row)[48] += 300;
    row[13] = ((global char*)row)[49] = 200;
    row[14] *= 1.5f;

    global int4* vectors = (global int4*)(row + 16);
    vectors[0] = (int4)(i);
    vectors[0].zx = vectors[1].lo;
    vectors[1].odd += (int2)(in[3]);
    vectors->w++;
    vectors[2] = vectors[0] > 3 ? vectors[1] : -(int4)(1);
    vectors[2].hi.y = vec_step(vectors[0]) + ((int2)(in[4], 2)).x;

    Bits bits = {.real = in[i] * 0.1f + in[5]};
    struct Nest nest = nest_of(i), *to_nest = &nest;
    to_nest->inner[i % 2].parts[1] += fixed.inner[1].parts[i % 2];
    row[28] = bits.bytes[i % 4] + nest.inner[1].parts[1] + nest_of(2).inner[i % 2].parts[0] + fixed.lanes.z;
    row[29] = load(in + i) + load(&n) + corner(square) + (int[]){7, 8, 9}[i % 3] + "xyz"[i % 3];
    row[38] = isnan(in[0] / (float)in[0]) + (bits.real < INFINITY);
    helper(row, in[6]);
    nothing();

    switch (in[i]) {
        case 2: row[31] = 1;
        case 3: {
            int n = in[7];
            row[32] += n;
            break;
        }
        default: goto end;
    }
#pragma unroll 2
    for (int k = 0, unset; k < in[4]; k++)
        if (k % 2) row[33] += unset = k; else row[34] -= k;
    do row[35]++; while (row[35] % 4);
    volatile global int* shaky = row + 36;
    *shaky += *shaky;
    (void)(i ? row[37] = 1 : 0);
end:
    if (i == 2) printf("%d %s %v2d\n", in[i], "printed", vectors[0].xy);
}

static inline struct Nest nest_of(int seed) {
    struct Nest made = fixed;
    made.inner[0].parts[0] = seed;
    return made;
}
