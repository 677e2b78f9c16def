// Each buffer is written in another way, all but for the last int that the kernel reads.
//> build
//> buffer sink 256
//> buffer fresh 32 blank
//> buffer filled 32 blank
//> fill filled 0 28
//> buffer written 32 blank
//> write written 0 12
//> write written 12 16
//> buffer copied 32 blank
//> copy copied 0 28 sink
//> buffer mapped 32 blank
//> map mapped 0 28
//> buffer rows 64 blank
//> write-rect rows 0 0 28 2 32
//> buffer parent 2048 blank
//> sub-buffer child parent 1024 32
//> fill parent 1024 28
//> buffer other 2048 blank
//> sub-buffer part other 1024 28
//> fill part 0 28
//> buffer computed 32 blank
//> launch produce 8/8 computed
//> finish
//> launch consume 8/8 fresh filled written copied mapped rows child other computed sink
//> buffer totals 64 blank
//> launch inside 8/8 totals local:32 sink 0

kernel void produce(global int* out) {
    if (get_global_id(0) < 7) out[get_global_id(0)] = 1;
}

kernel void consume(global const int* fresh, global const int* filled, global const int* written,
                    global const int* copied, global const int* mapped, global const int* rows,
                    global const int* child, global const int* other, global const int* computed,
                    global int* sink) {
    int i = get_global_id(0), sum = 0;
    sum += fresh[i];  //! uninitialized-read.memory fresh | byte 0 | clCreateBuffer
    sum += filled[i];  //! uninitialized-read.memory filled | byte 28 | work-item 7 reads
    sum += written[i];  //! uninitialized-read.memory written | byte 28
    sum += copied[i];  //! uninitialized-read.memory copied | byte 28
    sum += mapped[i];  //! uninitialized-read.memory mapped | byte 28
    sum += rows[i];  //! uninitialized-read.memory rows | byte 28
    sum += child[i];  //! uninitialized-read.memory child | byte 28
    sum += other[i + 256];  //! uninitialized-read.memory other | byte 1052
    sum += computed[i];  //! uninitialized-read.memory computed | byte 28
    sink[i] = sum;
}

int twice(int value) { return 2 * value; }

kernel void inside(global int* totals, local int* scratch, global int* sink, int zero) {
    local int tile[8], counter;
    int l = get_local_id(0), sum = 0, sometimes, accumulator, partly[4], counts[4], largest, total = 0;
    global int* unset;
    totals[l] += 1;  //! uninitialized-read.memory totals
    atomic_inc(totals + 8);  //! uninitialized-read.memory totals | byte 32
    atomic_inc(&counter);  //! uninitialized-read.memory counter
    if (l < 7) tile[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += tile[7 - l];  //! uninitialized-read.memory tile | byte 28 | work-item 0 reads
    sum += scratch[l] * zero;  //! uninitialized-read.memory scratch
    if (l != 5) sometimes = 1;
    sum += sometimes;  //! uninitialized-read.variable sometimes | work-item 5
    for (int k = 0; k < 2; ++k) accumulator += k;  //! uninitialized-read.variable accumulator
    for (int start; start < 2; ++start) sum += start;  //! uninitialized-read.variable start
    for (int k = 0; k < 3; ++k) partly[k] = k;
    sum += partly[l / 2];  //! uninitialized-read.variable partly
    counts[l / 2] += 1;  //! uninitialized-read.variable counts
    for (int k = 0; k < 2; ++k) largest = max(k, largest);  //! uninitialized-read.variable largest
    if (zero) unset = sink;
    sum += *unset;  //! uninitialized-read.variable unset
    for (int k = 0; k < 2; ++k) sum = sum + totals[9];  //! uninitialized-read.memory totals | byte 36
    sum += twice(totals[10]) + twice(l);  //! uninitialized-read.memory totals | byte 40
    int guarded = totals[11];  //! uninitialized-read.memory totals | byte 44 | work-item 3
    if (l == 3) sink[8] = guarded * 2;
    for (int k = 0; k < 2; ++k) {
        int term = totals[12];  //! uninitialized-read.memory totals | byte 48
        total = mad24(term, k, total);
    }
    int late = totals[13];  //! uninitialized-read.memory totals | byte 52
    sink[l] = sum + largest + accumulator + counts[l / 2];
    if (zero) return;
    sink[l] = total;
    sink[l + 16] = late + 1;
}
