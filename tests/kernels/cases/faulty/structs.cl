// Arrays inside structs, and the limits of the two exemptions.
//> build
//> buffer items 256
//> buffer list 32
//> buffer sink 64
//> launch members 4/4 items list zeros:32 sink 4

typedef struct {
    int before, values[4], after[3];
} Item;

typedef struct {
    int count, rest[1];
} List;

typedef struct {
    int only[1], after;
} Pair;

int last_of(global const int* values, int count) {
    return values[count];  //! kernel-out-of-bounds.read items
}

kernel void members(global Item* items, global const List* list, Item given, global int* sink, int four) {
    local Item shared;
    Item own = {0};
    int i = get_global_id(0), grid[2][3] = {{0}}, sum = 0;
    if (i == 0) shared = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += items[i].values[four];  //! kernel-out-of-bounds.member items | index 4 of an array of 4
    sum += items->values[i - 1];  //! kernel-out-of-bounds.member items | index -1 of an array of 4
    items[i + 4].values[four] = 1;  //! kernel-out-of-bounds.member items
    sum += shared.values[four];  //! kernel-out-of-bounds.member shared
    sum += own.values[four];  //! kernel-out-of-bounds.member own
    sum += given.values[four];  //! kernel-out-of-bounds.member given
    sum += ((global const Pair*)list)->only[four / 4];  //! kernel-out-of-bounds.member list
    sum += last_of(items[i].values, four);
    sum += items[i + 5].before;  //! kernel-out-of-bounds.read items | index 8 (byte 256)
    own = items[2 * four];  //! kernel-out-of-bounds.read items | index 8
    sum += list->rest[i + four];  //! kernel-out-of-bounds.read list | byte 32
    sum += grid[0][four + 2];  //! kernel-out-of-bounds.read grid | byte 24
    sink[i] = sum + own.before;
}
