// Copies between slices, rectangles and images, which several drivers get wrong by themselves.
#include "rig.hpp"

class Copies : public Rig {
public:
    static constexpr std::size_t width = 32;
    static constexpr cl_image_format rgba8{CL_RGBA, CL_UNSIGNED_INT8};

    cleat::buffer<int> whole = first.upload(counting(2 * n));
    cleat::buffer<int> upper = whole.slice(n, n);
    const cleat::rect column{{3, 0}, {1, width}, width};
    const cleat::rect packed{{}, {1, width}};
};

TEST_F(Copies, ARectangleGoesOutOfASliceAndIntoOne) {
    const auto taken = filled(0, width);
    second.copy(upper, column, taken, packed);
    ints expected(width);
    for (std::size_t row = 0; row < width; ++row) expected[row] = static_cast<int>(n + (row * width) + 3);
    EXPECT_EQ(contents(taken), expected);

    second.copy(filled(-1, width), packed, upper, column);
    expected = counting(2 * n);
    for (std::size_t row = 0; row < width; ++row) expected[n + (row * width) + 3] = -1;
    EXPECT_EQ(contents(whole), expected);
}

TEST_F(Copies, ARectangleGoesBetweenTwoSlicesOfOneBuffer) {
    second.copy(upper, column, whole.slice(0, n), {{}, {1, width}, 2});
    ints expected = counting(2 * n);
    for (std::size_t row = 0; row < width; ++row) expected[2 * row] = expected[n + (row * width) + 3];
    EXPECT_EQ(contents(whole), expected);
}

TEST_F(Copies, AnImageGoesOutOfASliceAndIntoOne) {
    const cleat::image picture{ctx, rgba8, {width, width}};
    second.copy(upper, picture);
    EXPECT_EQ(first.download<int>(picture).get(), counting(n, n));
    first.write(picture, counting(n, -1));
    second.copy(picture, upper);
    EXPECT_EQ(first.download(whole, n - 1, 3).get(), (ints{n - 1, -1, 0}));
}

TEST_F(Copies, OverlapIsRefusedThroughSlicesAndInImages) {
    const cleat::extent rows{width, 3};
    EXPECT_ERROR(first.copy(whole, {{0, width}, rows}, upper, {{0, 1}, rows}), invalid_argument, "overlap");
    const cleat::image picture{ctx, rgba8, {width, 4}};
    EXPECT_ERROR(first.copy(picture, {{}, rows}, picture, {0, 1}), invalid_argument, "overlap");
    EXPECT_EQ(contents(whole), counting(2 * n));
}
