//> build
//> buffer bytes 1024
//> buffer fixed 256 read-only
//> buffer output 256 write-only
//> buffer sink 64
//> launch casts 4/4 bytes sink 1
//> launch flags 4/4 fixed output sink

typedef struct {
    char tag;
    long value;
} Tagged;

int word_at(global const int* word) {
    return *word;  //! misaligned-access.pointer bytes | byte 3
}

kernel void casts(global char* bytes, global int* sink, int one) {
    local int tile[16];
    int i = get_global_id(0), own[4] = {0}, sum = 0;
    vstore4((int4)(i), i, tile);
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += *(global int*)(bytes + 2 * one);  //! misaligned-access.pointer bytes | byte 2 | alignment of 4
    sum += any(*(global int4*)((global int*)bytes + one));  //! misaligned-access.pointer bytes | alignment of 16
    ((global short*)(bytes + 513))[i] = 1;  //! misaligned-access.pointer bytes | alignment of 2
    sum += ((global Tagged*)(bytes + 4))->value;  //! misaligned-access.pointer bytes | alignment of 8
    sum += vload4(0, (global int*)(bytes + one)).x;  //! misaligned-access.pointer bytes | alignment of 4
    sum += vloada_half4(0, (global half*)bytes + one).x;  //! misaligned-access.pointer bytes | alignment of 8
    atomic_inc((global int*)(bytes + 770));  //! misaligned-access.pointer bytes | byte 770
    sum += *(local int*)((local char*)tile + one);  //! misaligned-access.pointer tile
    sum += *(int*)((char*)own + one);  //! misaligned-access.pointer own
    sum += word_at((global int*)(bytes + 3));
    sink[i] = sum;
}

kernel void flags(global int* fixed, global int* output, global int* sink) {
    int i = get_global_id(0), sum = fixed[i];
    output[i] = 1;
    fixed[i] = 2;  //! access-flags.write fixed | CL_MEM_READ_ONLY | clCreateBuffer
    fixed[i + 4]++;  //! access-flags.write fixed
    vstore2((int2)(0), i + 4, fixed);  //! access-flags.write fixed
    atomic_inc(fixed + 32);  //! access-flags.write fixed
    sum += output[i];  //! access-flags.read output | CL_MEM_WRITE_ONLY
    output[i + 4] += 1;  //! access-flags.read output
    sum += vload2(i + 4, output).x;  //! access-flags.read output
    sink[i] = sum;
}
