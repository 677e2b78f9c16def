#include "rig.hpp"

class Images : public Rig {
public:
    static constexpr cl_image_format rgba8{CL_RGBA, CL_UNSIGNED_INT8};
};

TEST_F(Images, WriteFillCopyAndRead) {
    const cleat::image source{ctx, rgba8, {4, 2}};
    const cleat::image target{ctx, rgba8, {4, 2}};
    first.write(source, counting(8));
    second.fill(target, cl_uint4{{9, 0, 0, 0}});
    second.copy(source, {{1, 0}, {2, 1}}, target, {0, 1});
    first.write(target, ints{7}, {{3, 0}, {1, 1}});
    EXPECT_EQ(first.download<int>(target).get(), (ints{9, 9, 9, 7, 1, 2, 9, 9}));

    second.copy(source, target);
    ints column(2);
    first.read(target, column, {{2, 0}, {1, 2}});
    EXPECT_EQ(column, (ints{2, 6}));
}

TEST_F(Images, CopyToAndFromBuffersInEachNumberOfDimensions) {
    for (const cleat::extent size : {cleat::extent{8}, cleat::extent{4, 2}, cleat::extent{2, 2, 2}}) {
        const cleat::image picture{ctx, rgba8, size};
        const auto back = filled(0, 8);
        first.copy(first.upload(counting(8)), picture);
        second.copy(picture, back);
        EXPECT_EQ(contents(back), counting(8)) << size.dimensions << " dimensions";
    }
}

TEST_F(Images, KernelsSampleAndWriteThem) {
    const auto shifter = ctx.build(R"(
        kernel void shift(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageui(to, at, read_imageui(from, how, at + (int2)(1, 0)));
        })");
    const auto shift = shifter.kernel<in<cleat::image>, cleat::sampler, out<cleat::image>>("shift");
    const cleat::image source{ctx, rgba8, {4, 2}};
    const cleat::image target{ctx, rgba8, {4, 2}};
    first.write(source, counting(8));
    const cleat::gate go = second.hold();
    second.run(shift, source.size(), source, cleat::sampler{ctx}, target);
    go.open();
    EXPECT_EQ(first.download<int>(target).get(), (ints{1, 2, 3, 3, 5, 6, 7, 7}));
    EXPECT_ERROR((shifter.kernel<out<cleat::image>, cleat::sampler, out<cleat::image>>("shift")),
                 invalid_argument, "is read_only image2d_t, not out<image>");
}

TEST_F(Images, MistakesAreNamed) {
    const cleat::image picture{ctx, rgba8, {4, 2}};
    EXPECT_ERROR(first.write(picture, ints(7)), invalid_argument, "take 32 bytes, and the host data has 28");
    EXPECT_ERROR(first.write(picture, ints(2), {{3, 0}, {2, 1}}), invalid_argument, "out of range");
    EXPECT_ERROR(first.fill(picture, cl_float4{}), invalid_argument, "cl_uint4");
    EXPECT_ERROR(first.copy(picture, cleat::image{ctx, rgba8, {2, 4}}), invalid_argument,
                 "4x2x1 to one of 2x4x1");
    EXPECT_ERROR(first.copy(picture, cleat::image{ctx, {CL_RGBA, CL_FLOAT}, {4, 2}}), invalid_argument,
                 "format");
    EXPECT_ERROR((cleat::image{ctx, rgba8, {4, 0}}), invalid_argument, "at least one pixel");
}
