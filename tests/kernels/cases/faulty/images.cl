//> build
//> image flat 8 4
//> image deep 4 4 2
//> image drawn 8 4
//> buffer sink 128
//> launch pixels 8x4/4x2 flat deep drawn sink

constant sampler_t unclamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

kernel void pixels(read_only image2d_t flat, read_only image3d_t deep, write_only image2d_t drawn,
                   global int* sink) {
    int x = get_global_id(0), y = get_global_id(1);
    int4 sum = read_imagei(flat, (int2)(x + 1, y));  //! kernel-out-of-bounds.image flat | coordinate 8 | 8 pixels in dimension 0 | clCreateImage
    sum += read_imagei(flat, unclamped, (int2)(x, y - 1));  //! kernel-out-of-bounds.image flat | coordinate -1 | dimension 1
    sum += read_imagei(flat, unclamped, (float2)(8.5f, y));  //! kernel-out-of-bounds.image flat | coordinate 8
    sum += read_imagei(deep, (int4)(0, y, x / 3, 0));  //! kernel-out-of-bounds.image deep | coordinate 2 | dimension 2
    write_imagei(drawn, (int2)(x, y + 1), sum);  //! kernel-out-of-bounds.image drawn | coordinate 4 | , 3) writes
    sink[y * 8 + x] = sum.x;
}
