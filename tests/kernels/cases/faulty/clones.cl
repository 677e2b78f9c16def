// A clone starts with its model's arguments, and then has its own.
//> build
//> buffer large 128
//> buffer small 64
//> buffer sink 128
//> launch add 32/8 large large sink
//> clone add copy
//> launch add 16/8 small small
//> launch copy 32/8 small

kernel void add(global const int* a, global const int* b, global int* sink) {
    size_t i = get_global_id(0);
    int sum = a[i];  //! kernel-out-of-bounds.read a | has 64 bytes
    sink[i] = sum + b[i];
}
