//> build
//> buffer data 4096
//> buffer sink 64
//> launch in_a_group 8/8 data local:32 sink
//> launch across_groups 16/8 data data sink
//> buffer out 32
//> launch unawaited 8/8 data out sink
// Only the first and the last of many groups meet, and a fence does not order them.
//> launch far_apart 65536/8 data 30001

kernel void in_a_group(global int* data, local int* scratch, global int* sink) {
    local int tile[8], unfenced[8], reused[8], total, counter, word;
    int l = get_local_id(0), next = (l + 1) % 8, sum = 0;
    if (l == 0) total = counter = word = 0;
    tile[l] = unfenced[l] = reused[l] = scratch[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    tile[l] = l;  //! kernel-race.group tile +1 | writes tile[l] | reads tile[next]
    sum += tile[next];
    scratch[l / 2] = l;  //! kernel-race.group scratch +0
    total += l;  //! kernel-race.group total +0
    atomic_inc(&counter);  //! kernel-race.group counter +1
    sum += counter;
    if (l == 0) word = 0x01010101;  //! kernel-race.group word +1 | byte 1
    if (l == 1) sum += ((local char*)&word)[1];
    if (l == 0) vstore4((int4)(1), 4, data);  //! kernel-race.group data +1 | byte 72
    if (l == 1) data[18] = 2;

    // Unlike their look-alikes, these see what the other work-item stores.
    if (l == 0) data[35] = 0;  //! kernel-race.group data +1 | byte 140
    int4 lanes = ((global int4*)data)[8];
    sum += lanes.x + lanes.zw.y;
    data[l + 40] = min(data[l + 40], data[next + 40] - 5);  //! kernel-race.group data +0
    atomic_max(data + 50, l);  //! kernel-race.group data +1
    if (data[50] == l) sum += 1;

    // A barrier orders only the memory that it fences.
    data[l] = l;  //! kernel-race.group data +2
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += data[next];
    unfenced[l] = l;  //! kernel-race.group unfenced +2
    barrier(CLK_GLOBAL_MEM_FENCE);
    sum += unfenced[next];

    for (int round = 0; round < 2; ++round) {
        reused[l] = round;  //! kernel-race.group reused +2
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += reused[next];
    }
    sink[l] = sum;
}

kernel void across_groups(global int* data, global const int* alias, global int* sink) {
    int i = get_global_id(0), l = get_local_id(0), sum = 0;
    data[l] = i;  //! kernel-race.groups data +0
    if (l == 0) data[8] += 1;  //! kernel-race.groups data +0 | byte 32
    data[i + 16] = i;  //! kernel-race.groups data +2
    barrier(CLK_GLOBAL_MEM_FENCE);
    sum += data[(i + 8) % 16 + 16];
    if (i == 0) data[40] = 0;  //! kernel-race.groups data +1
    if (i == 8) atomic_inc(data + 40);
    if (i == 0) data[50] = 0;  //! kernel-race.groups data +1
    if (i == 8) sum += alias[50];
    sink[i] = sum;
}

kernel void far_apart(global int* data, int count) {
    size_t i = get_global_id(0);
    if (i == 0) data[0] = 1;  //! kernel-race.groups data +2 | work-item 0 writes | work-item 65535 writes
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (i == get_global_size(0) - 1) data[0] = 2;
    // The group in which the data ends is watched too, and the first work-item for longer than the others.
    if (i == 0) data[1] = 1;  //! kernel-race.groups data +1 | work-item 30001 writes
    if (i == count) data[1] = 2;
    if (i == 8) data[1000] = 1;  //! kernel-race.groups data +1 | byte 4000
    for (int k = 3; i == 0 && k <= 1000; ++k) data[2] += data[k];
}

// A copy is under way until it is awaited, whatever barriers come first.
kernel void unawaited(global const int* in, global int* out, global int* sink) {
    local int early[8], fenced[8], source[8];
    int l = get_local_id(0), sum = 0;
    source[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copies[3];
    copies[0] = async_work_group_copy(early, in, 8, 0);  //! kernel-race.group early +1
    sum += early[l];
    copies[1] = async_work_group_copy(fenced, in, 8, 0);  //! kernel-race.group fenced +2
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += fenced[l];
    copies[2] = async_work_group_copy(out, source, 8, 0);  //! kernel-race.group source +1
    source[l] = 0;
    wait_group_events(3, copies);
    sink[l] = sum;
}
