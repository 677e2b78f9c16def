// Each address space, and each way in which a kernel reaches memory.
//> build
//> buffer in 64
//> buffer out 64
//> buffer table 16 read-only
//> buffer sink 4096
//> launch spaces 16/8 in out table local:32 null sink 1
//> launch pointers 16/8 in out sink 1
//> launch builtins 8/8 in out sink 1

constant int primes[4] = {2, 3, 5, 7};

kernel void spaces(global const int* in, global int* out, constant int* table, local int* scratch,
                   global int* absent, global int* sink, int one) {
    local int tile[8];
    int own[4] = {0};
    int i = get_global_id(0), l = get_local_id(0), sum = 0;
    tile[l] = scratch[l] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += in[i + 1];  //! kernel-out-of-bounds.read in | index 16 (byte 64) | has 64 bytes | work-item 15 reads | clCreateBuffer
    sum += in[i - 1];  //! kernel-out-of-bounds.read in | index -1 (byte -4) | work-item 0 reads
    out[i + one] = 1;  //! kernel-out-of-bounds.write out | index 16 | work-item 15 writes
    sum += table[l % 5];  //! kernel-out-of-bounds.read table | index 4 | has 16 bytes
    sum += primes[l % 5];  //! kernel-out-of-bounds.read primes | index 4
    sum += tile[l + 1];  //! kernel-out-of-bounds.read tile | index 8 | has 32 bytes
    sum += scratch[l - one];  //! kernel-out-of-bounds.read scratch | index -1
    own[l % 5] = i;  //! kernel-out-of-bounds.write own | index 4 | has 16 bytes
    sum += own[l % 4 - 1];  //! kernel-out-of-bounds.read own | index -1
    sum += absent[i];  //! kernel-out-of-bounds.null absent
    sum += in[(long)one << 40];  //! kernel-out-of-bounds.read in | index 1099511627776
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[l + one] = 0;  //! kernel-out-of-bounds.write tile | index 8
    scratch[l + 8] += 1;  //! kernel-out-of-bounds.write scratch
    sink[i] = sum;
}

int element(global const int* row, int column) {
    return row[column];  //! kernel-out-of-bounds.read in | index 16 | element | kernel 'pointers'
}

global const int* after(global const int* p, int count) { return p + count; }

void put(int* slots, int index) {
    slots[index] = 1;  //! kernel-out-of-bounds.write pair | index 2
}

typedef struct {
    global const int* data;
    int stride;
} View;

int at(const View* view, int index) {
    return view->data[index * view->stride];  //! kernel-out-of-bounds.read out | index 16
}

void advance(global const int** cursor) { ++*cursor; }

int take(global const int** cursor) {
    return *(*cursor)++;  //! kernel-out-of-bounds.read in | index 16
}

kernel void pointers(global const int* in, global int* out, global int* sink, int one) {
    int i = get_global_id(0), sum = 0, scalar = 3, pair[2] = {0, 0};
    sum += *(in + i + 1);  //! kernel-out-of-bounds.read in | index 16
    sum += (i + 1)[in];  //! kernel-out-of-bounds.read in | index 16
    for (global const int* p = in; p <= in + 16; ++p)
        sum += *p;  //! kernel-out-of-bounds.read in | index 16
    global const int* either = i % 2 ? out : sink + 512;
    sum += either[16];  //! kernel-out-of-bounds.read out | index 16
    sum += element(in + 8, 8);
    sum += *after(in, i + 1);  //! kernel-out-of-bounds.read in | index 16
    sum += ((global const char*)in)[64 * one];  //! kernel-out-of-bounds.read in | byte 64
    sum += ((global const int4*)in)[4].x;  //! kernel-out-of-bounds.read in | byte 64
    sum += (&scalar)[one];  //! kernel-out-of-bounds.read scalar
    put(pair, one + 1);
    global const int* none = one ? 0 : in;
    sum += *none;  //! kernel-out-of-bounds.null

    // Pointers that pass through memory.
    View view = {out, 2};
    global const int* both[2] = {in, sink + 512};
    global const int* cursor = in + i;
    sum += at(&view, 8);
    sum += both[i % 2][16];  //! kernel-out-of-bounds.read in | index 16
    advance(&cursor);
    sum += *cursor;  //! kernel-out-of-bounds.read in | index 16
    sum += take(&cursor);
    sum += *(global const int*)((size_t)in + 4 * i + 4);  //! kernel-out-of-bounds.read in | index 16

    constant char* digits = "0123456789";
    sum += digits[11 * one];  //! kernel-out-of-bounds.read "0123456789" | index 11 | has 11 bytes
    sum += "xyz"[4 * one];  //! kernel-out-of-bounds.read "xyz" | index 4
    sink[i] = sum + pair[0];
}

kernel void builtins(global const int* in, global int* out, global float* sink, int one) {
    local int tile[8], second[8], third[8];
    int i = get_global_id(0), own[4] = {0};
    float sum = vload4(0, in + i + 6).x;  //! kernel-out-of-bounds.read in | work-item 7 reads
    sum += vload3(5, in).x;  //! kernel-out-of-bounds.read in | byte 60
    sum += vload2(one + 1, own).x;  //! kernel-out-of-bounds.read own
    sum += vload_half(32, (global const half*)in);  //! kernel-out-of-bounds.read in | byte 64
    vstore2((int2)(i), i + 1, out);  //! kernel-out-of-bounds.write out | work-item 7 writes
    vstore_half4((float4)(0), 8, (global half*)out);  //! kernel-out-of-bounds.write out | byte 64
    atomic_inc(out + 16);  //! kernel-out-of-bounds.write out | index 16
    atomic_xchg(&tile[8 * one], 0);  //! kernel-out-of-bounds.write tile | index 8
    sum += fract(sum, sink + 1024);  //! kernel-out-of-bounds.write sink | index 1024
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    event_t copy = async_work_group_copy(tile, in + 9, 8, 0);  //! kernel-out-of-bounds.read in
    copy = async_work_group_copy(second, in, 9, copy);  //! kernel-out-of-bounds.write second
    copy = async_work_group_strided_copy(third, in, 5, 4, copy);  //! kernel-out-of-bounds.read in
    wait_group_events(1, &copy);
    copy = async_work_group_strided_copy(out, tile, 5, 4, 0);  //! kernel-out-of-bounds.write out
    wait_group_events(1, &copy);
    sink[i] = sum;
}
