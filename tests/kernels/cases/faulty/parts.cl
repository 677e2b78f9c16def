// A sub-buffer ends where it ends, though its parent goes on, and it can race with its parent.
// A pointer into the middle of an SVM allocation may reach all of it, and no more.
//> build
//> buffer whole 4096
//> sub-buffer middle whole 1024 64
//> sub-buffer fixed whole 2048 64 read-only
//> svm shared 256
//> svm fixed_svm 64 read-only
//> launch parts 16/8 middle fixed whole shared:128 fixed_svm

kernel void parts(global int* middle, global int* fixed, global int* whole, global int* inner,
                  global int* fixed_svm) {
    int i = get_global_id(0), sum = inner[i - 32] + inner[i + 16];
    sum += middle[i + 16];  //! kernel-out-of-bounds.read middle | has 64 bytes | clCreateSubBuffer
    sum += middle[-1];  //! kernel-out-of-bounds.read middle | index -1
    sum += inner[i + 17];  //! kernel-out-of-bounds.read inner | has 256 bytes | work-item 15 | clSVMAlloc
    inner[-33] = 0;  //! kernel-out-of-bounds.write inner
    fixed[i] = sum;  //! access-flags.write fixed
    fixed_svm[i] = 1;  //! access-flags.write fixed_svm
    if (i == 0) middle[3] = 1;  //! kernel-race.groups middle +1 | byte 12
    if (i == 9) whole[259] = 2;
}
