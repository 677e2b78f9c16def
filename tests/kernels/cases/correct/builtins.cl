// Images, async copies, atomics and unaligned data, used rightly.
//> build
//> image flat 8 4 read-only
//> image drawn 8 4 write-only
//> buffer in 128 read-only
//> buffer copied 128 blank
//> buffer counts 16
//> svm shared 128
//> buffer out 128 blank
//> repeat 3 tour 32/8 flat drawn in copied counts shared:64 out
//> print out copied counts shared

constant sampler_t to_edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t to_border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
constant sampler_t unclamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t scaled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

typedef struct __attribute__((packed)) {
    char tag;
    int value;
} Packed;

int4 sample(read_only image2d_t image, sampler_t sampler, int2 at) { return read_imagei(image, sampler, at); }

kernel void tour(read_only image2d_t flat, write_only image2d_t drawn, global const int* in,
                global int* copied, global int* counts, global int* inner, global int* out) {
    local int tile[8], every_fourth[8], arrivals;
    int i = get_global_id(0), l = get_local_id(0), first = i - l;
    int2 at = (int2)(i % 8, i / 8);
    int4 pixel = read_imagei(flat, at) + read_imagei(flat, unclamped, at) + read_imagei(flat, to_edge, at - 3);
    pixel += read_imagei(flat, to_border, at + 3) + sample(flat, to_edge, at + 9);
    pixel += read_imagei(flat, unclamped, (float2)(7.5f, 3.5f)) + read_imagei(flat, scaled, (float2)(0.99f));
    write_imagei(drawn, at, pixel);

    event_t copy = async_work_group_copy(tile, in + first, 8, 0);
    copy = async_work_group_strided_copy(every_fourth, in + 3, 8, 4, copy);
    if (l == 0) arrivals = 0;
    prefetch(in, 32);
    wait_group_events(1, &copy);
    int sum = pixel.x + tile[7 - l] + every_fourth[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[l] = sum;
    atomic_inc(&arrivals);
    barrier(CLK_LOCAL_MEM_FENCE);
    copy = async_work_group_copy(copied + first, tile, 8, 0);
    sum += tile[(l + 1) % 8];
    wait_group_events(1, &copy);
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[l] = 0;
    atomic_add(counts + 3, arrivals);

    sum += ((global const Packed*)in)[i % 25].value + vload4(0, in + 1).x + vload4(i % 4, (global const uchar*)in + 1).w;
    inner[i - 16] += sum;
    out[i] = sum;
}
