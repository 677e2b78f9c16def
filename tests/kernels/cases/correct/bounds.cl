// Accesses that reach the very ends of their objects, and pointers that go beyond and are not used there.
//> build
//> buffer in 64 read-only
//> buffer items 128
//> buffer list 32
//> buffer whole 2048
//> sub-buffer middle whole 1024 64
//> buffer out 64 write-only blank
//> repeat 3 edges 16/8 in in items list middle null local:32 out 16
//> print out items whole

constant int primes[4] = {2, 3, 5, 7};

typedef struct {
    int before, values[4], after[3];
} Item;

typedef struct {
    int count, rest[1];
} List;

typedef struct {
    global const int* data;
    int stride;
} View;

int at(const View* view, int index) { return view->data[index * view->stride]; }
global const int* after(global const int* p, int count) { return p + count; }
int take(global const int** cursor) { return *(*cursor)++; }

kernel void edges(global const int* in, constant int* table, global Item* items, global const List* list,
                  global int* middle, global const int* absent, local int* scratch, global int* out, int n) {
    local int tile[2][4];
    int i = get_global_id(0), l = get_local_id(0), sum = 0, grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    tile[0][l] = scratch[7 - l] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += in[i] + in[n - 1 - i] + table[i] + primes[i % 4] + tile[l / 4][l % 4] + scratch[l];
    sum += grid[0][i % 6] + (&grid[0][0])[5] + list->rest[i % 7];
    sum += i + 1 < n ? in[i + 1] : 0;
    sum += i > 0 && in[i - 1];
    sum += sizeof in[1000] + (&in[n] - in) + (absent ? absent[i] : 1);
    sum += (in - 100)[100 + i] + after(in, n)[-1] + *&*&in[i];
    for (global const int* p = in; p != in + n; p++) sum += *p;
    sum += (i % 2 ? in + 15 : (global const int*)items + 24)[0];
    sum += vload4(3, in).w + vload3(4, in + 1).z + vload2(2, grid[0]).y + ((global const int4*)in)[3].w;
    sum += vload_half(31, (global const half*)in) + ((global const char*)in)[63];

    struct {
        local const int* row;
    } near = {tile[1]};
    sum += near.row[3];
    View view = {in, 3};
    global const int* both[2] = {in, (global const int*)list};
    sum += at(&view, 5) + both[i % 2][i % 2 ? 7 : 15];
    global const int* cursor = in + 15;
    sum += take(&cursor) + *(global const int*)((size_t)in + 4 * i) + "xyz"[i % 4];

    // From a member back to the struct that holds it, and over a whole struct as words.
    global Item* item = (global Item*)((global char*)&items[3].before);
    sum += ((global int*)item)[4] + item->values[3];
    if (i < 4) items[i].after[2] = sum;
    middle[i] += sum;
    out[i] = sum;
}
