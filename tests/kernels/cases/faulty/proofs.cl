// Accesses that leave their buffer by one element, or by an overflow. The host must prove none of them safe.
//> build
//> buffer in 256
//> buffer sink 1024
//> launch near_misses 8x8/4x2 in sink 64 8 -1
// Only a later launch is faulty: by its range, its offset, an argument, or a smaller buffer.
//> buffer small 252
//> repeat 4 later 63/1 in in in in sink 0
//> launch later 63/1 in in in in sink 2
//> launch later 64/1 in in in in sink 0
//> launch later 64/1 in in in small sink 0
//> launch later 1/1+64 sink sink in sink sink 0

kernel void near_misses(global const int* in, global int* sink, int n, int width, int minus_one) {
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x, sum = 0;
    sum += in[y * (width + 1) + x - 6];  //! kernel-out-of-bounds.read in
    sum += in[n - i];  //! kernel-out-of-bounds.read in | index 64
    if (i + 1 <= n) sum += in[i + 1];  //! kernel-out-of-bounds.read in | index 64
    if (i - 1 < n) sum += in[i - 1];  //! kernel-out-of-bounds.read in | index -1
    if (i < 4 || i > 60) sum += in[i + 1];  //! kernel-out-of-bounds.read in | index 64
    if (i < 63) sum += 1; else sum += in[i + 1];  //! kernel-out-of-bounds.read in | index 64
    sum += i >= 0 && in[i + minus_one];  //! kernel-out-of-bounds.read in | index -1
    sum += in[min(i + 1, n)];  //! kernel-out-of-bounds.read in | index 64
    sum += in[clamp(i - 1, minus_one, n - 1)];  //! kernel-out-of-bounds.read in | index -1
    sum += in[(i - 1) % n];  //! kernel-out-of-bounds.read in | index -1
    sum += in[(i + 1) & 64];  //! kernel-out-of-bounds.read in | index 64
    sum += in[(i - 1) >> 1];  //! kernel-out-of-bounds.read in | index -1
    sum += in[(uint)(i - 1) / 2];  //! kernel-out-of-bounds.read in | index 2147483647
    sum += in[(uchar)(i - 1)];  //! kernel-out-of-bounds.read in | index 255
    sum += in[(char)(i + 65) - 65];  //! kernel-out-of-bounds.read in | index -193
    sum += in[i * minus_one + 62];  //! kernel-out-of-bounds.read in | index -1
    sum += in[1 << (x + 31) % 32 % 7];  //! kernel-out-of-bounds.read in | index 64
    sum += in[mad24(y, width, x + 1)];  //! kernel-out-of-bounds.read in | index 64
    sum += in[get_group_id(0) * get_local_size(0) + get_local_id(0) + 57];  //! kernel-out-of-bounds.read in | index 64
    sum += in[in[i] + 1];  //! kernel-out-of-bounds.read in | index 64
    if (i + 0u < minus_one) sum += in[i + 1];  //! kernel-out-of-bounds.read in | index 64
    for (int k = 0; k <= width; ++k) sum += in[y * width + k];  //! kernel-out-of-bounds.read in | index 64
    for (int k = 2; k >= minus_one; --k) sum += in[k];  //! kernel-out-of-bounds.read in | index -1
    for (int k = 60; k < n; k += 3) sum += in[k + 1];  //! kernel-out-of-bounds.read in | index 64
    for (int k = 62; k < n; ++k) sum += in[++k + 1];  //! kernel-out-of-bounds.read in | index 64
    for (int k = 0; k < n && k > -2; k += minus_one) sum += in[k];  //! kernel-out-of-bounds.read in | index -1
    int k = 62;
    while (k < n) ++k;
    sum += in[k];  //! kernel-out-of-bounds.read in | index 64
    int moved = i, aliased = i;
    if (moved < n) {
        ++moved;
        sum += in[moved];  //! kernel-out-of-bounds.read in | index 64
    }
    *&aliased += 1;
    sum += in[aliased];  //! kernel-out-of-bounds.read in | index 64
    if (i == 63) goto inside;
    if (i < 63) {
    inside:
        sum += in[i + 1];  //! kernel-out-of-bounds.read in | index 64
    }
    ++n;
    sum += in[n - 1];  //! kernel-out-of-bounds.read in | index 64
    ++in;
    sum += in[i];  //! kernel-out-of-bounds.read in | index 64
    sink[i] = sum;
}

kernel void later(global const int* a, global const int* b, global const int* c, global const int* d,
                  global int* sink, int shift) {
    size_t i = get_global_id(0);
    int sum = a[i + shift];  //! kernel-out-of-bounds.read a | index 64 | work-item 62 reads
    sum += b[i + 1];  //! kernel-out-of-bounds.read b | index 64 | work-item 63 reads
    sum += c[i];  //! kernel-out-of-bounds.read c | index 64 | work-item 64 reads
    sum += d[i];  //! kernel-out-of-bounds.read d | index 63 | has 252 bytes
    sink[i + 128] = sum;
}
