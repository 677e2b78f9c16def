// Some drivers refuse these arguments.
//> build
//> image source 8 4 write-only
//> image target 8 4 read-only
//> launch swapped 8x4/4x2 source target

int4 fetch(read_only image2d_t image, int2 at) {
    return read_imagei(image, at);  //! access-flags.read source | CL_MEM_WRITE_ONLY | clCreateImage
}

kernel void swapped(read_only image2d_t source, write_only image2d_t target) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(target, at, fetch(source, at));  //! access-flags.write target | CL_MEM_READ_ONLY
}
