// Memory that is written in pieces, and unwritten memory that is loaded and not used.
//> build
//> buffer source 64
//> buffer pieces 2048 blank
//> fill pieces 0 8
//> write pieces 8 8
//> copy pieces 16 8 source
//> map pieces 24 8
//> write-rect pieces 0 2 8 2 16
//> write-rect pieces 8 2 8 2 16
//> sub-buffer part pieces 1024 64
//> fill part 0 64
//> buffer padded 256 blank
//> buffer vectors 256 blank
//> buffer large 262144 blank
//> buffer never 64 blank
//> buffer out 64 blank
// Of this launch only some groups are watched.
//> launch produce 65536/8 large padded vectors
//> finish
//> launch consume 16/8 pieces padded vectors large never out 0
//> print out

typedef struct {
    char tag;
    long value;
} Padded;

kernel void produce(global int* large, global Padded* padded, global int3* vectors) {
    int i = get_global_id(0);
    large[i] = i;
    if (i >= 16) return;
    padded[i].tag = 1;
    padded[i].value = i;
    vectors[i].x = vectors[i].y = vectors[i].z = i;
}

int second(int first, int other) { return other; }
void set(int* target, int value) { *target = value; }

kernel void consume(global const int* pieces, global const Padded* padded, global const int3* vectors,
                    global const int* large, global const int* never, global int* out, int zero) {
    local Padded shared[8];
    local int half_full[8];
    int i = get_global_id(0), l = get_local_id(0), late, by_pointer, words[4], partly[4];
    shared[l].tag = shared[l].value = l;
    if (l < 4) half_full[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    Padded copy = padded[i], neighbour = shared[7 - l];
    int3 vector = vectors[i];
    int unused = never[i], chosen = half_full[l];
    (void)never[0];
    if (l % 2) late = 1; else late = 2;
    set(&by_pointer, 3);
    vstore4((int4)(i, 1, 2, 3), 0, words);
    for (int k = 0; k < 2; ++k) set(partly + k, k);
    float whole, fraction = fract(i / 4.0f, &whole);
    int4 by_lanes;
    by_lanes.xy = (int2)(1, 2);

    int sum = pieces[i] + pieces[256 + i] + large[30000 + i] + copy.tag + copy.value + neighbour.value + vector.z;
    sum += late + by_pointer + words[l % 4] + partly[l % 2] + whole + 4 * fraction + by_lanes.y;
    if (l < 4) sum += chosen;
    // Unwritten values that are replaced, or left behind, before the use that others get to.
    int replaced = never[i], carried = 0, total = 0, shifted;
    global const int* set_later;
    if (!zero) replaced = 1;
    if (l < 8) sum += replaced;
    for (int k = 4; k >= 0; --k) {
        int value = half_full[k];
        if (k < 4) out[i] = value * 2;
    }
    for (int k = 0; k <= 4; ++k) {
        int value = half_full[k];
        if (k > 0) out[i] = total + 1;
        total = total + value;
    }
    carried = carried + never[i];
    if (zero) out[i] = carried;
    for (int k = 0; k < 4; ++k) shifted = (shifted << 8) + k;
    if (!zero) set_later = pieces;
    sum += second(never[i], 1) + *set_later + (shifted & 0xFFFF);
    out[i] = sum + (zero ? never[i] : 0);
}
