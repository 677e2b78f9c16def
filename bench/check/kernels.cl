#define TS 16
#define AT(m, r, c) m[(r) * n + (c)]

kernel void saxpy(global float* y, global const float* x) {
    size_t i = get_global_id(0);
    y[i] = 2.0f * x[i] + y[i];
}

kernel void matmul(global float* c, global const float* a, global const float* b, int n) {
    local float ta[TS][TS], tb[TS][TS];
    int x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += TS) {
        ta[y][x] = AT(a, row, t + x);
        tb[y][x] = AT(b, t + y, col);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TS; k++) sum += ta[y][k] * tb[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    AT(c, row, col) = sum;
}

// Each work-item keeps 4x4 results in private arrays, as tuned libraries do.
kernel void matmul_reg(global float* c, global const float* a, global const float* b, int n) {
    local float ta[TS][64], tb[TS][64];
    int x = get_local_id(0), y = get_local_id(1), c0 = get_group_id(0) * 64, r0 = get_group_id(1) * 64;
    float acc[4][4] = {{0}}, ra[4], rb[4];
    for (int t = 0; t < n; t += TS) {
        #pragma unroll
        for (int i = 0; i < 4; i++) {
            ta[x][y + 16 * i] = AT(a, r0 + y + 16 * i, t + x);
            tb[y][x + 16 * i] = AT(b, t + y, c0 + x + 16 * i);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TS; k++) {
            #pragma unroll
            for (int i = 0; i < 4; i++) {
                ra[i] = ta[k][y + 16 * i];
                rb[i] = tb[k][x + 16 * i];
            }
            #pragma unroll
            for (int i = 0; i < 4; i++)
                #pragma unroll
                for (int j = 0; j < 4; j++) acc[i][j] += ra[i] * rb[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    #pragma unroll
    for (int i = 0; i < 4; i++)
        #pragma unroll
        for (int j = 0; j < 4; j++) AT(c, r0 + y + 16 * i, c0 + x + 16 * j) = acc[i][j];
}

float cross5(global const float* p, int n) { return p[0] + p[-1] + p[1] + p[-n] + p[n]; }

kernel void stencil(global float* out, global const float* in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
    AT(out, y, x) = 0.25f * cross5(&AT(in, y, x), n);
}

kernel void reduce(global float* out, global const float* in) {
    local float s[256];
    int l = get_local_id(0);
    s[l] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int h = 128; h > 0; h >>= 1) {
        if (l < h) s[l] += s[l + h];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0) out[get_group_id(0)] = s[0];
}

kernel void histogram(global uint* out, global const float* in, int n) {
    local uint bins[256];
    int l = get_local_id(0);
    bins[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&bins[(int)in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out + l, bins[l]);
}

// The host cannot prove where this reads, so it always runs as its twin.
kernel void gather(global float* out, global const float* in, int n) {
    int i = get_global_id(0);
    out[i] = in[i - (int)in[i] % (i + 1)];
}
