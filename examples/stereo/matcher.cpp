#include "matcher.hpp"

#include <algorithm>

namespace stereo {
namespace {

constexpr std::size_t radius = 4;
constexpr std::size_t lanes = 16;
constexpr std::size_t group_width = 64;

// A vector holds 16 disparities, the largest first, because that is the order of their pixels in memory.
constexpr const char* source = R"(
#define WINDOW (2 * RADIUS + 1)

ushort16 row_cost(global const uchar* left, global const uchar* right) {
    ushort16 sum = 0;
    #pragma unroll
    for (int x = -RADIUS; x <= RADIUS; ++x) {
        const uchar16 own = left[x], others = vload16(0, right + x);
        sum += convert_ushort16(max(own, others) - min(own, others));
    }
    return sum;
}

uint least(uint16 all) {
    const uint8 eight = min(all.lo, all.hi);
    const uint4 four = min(eight.lo, eight.hi);
    return min(min(four.x, four.y), min(four.z, four.w));
}

kernel void match(global const uchar* left, global const uchar* right, global uchar* disparity,
                  int width, int height, int margin, int pitch, int max_disparity) {
    const int x = get_global_id(0), top = get_global_id(1) * STRIP;
    if (x >= width) return;
    const size_t corner = (size_t)top * pitch + margin + x;
    const uint largest = min(max_disparity, x);

    // The cost is above the disparity, so the least key is the best match, and the smaller of equal ones.
    uint best[STRIP];
    for (int y = 0; y < STRIP; ++y) best[y] = UINT_MAX;

    for (uint first = 0; first <= largest; first += 16) {
        const uint16 shifts = first + (uint16)(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
        const uint16 low_bits = shifts | as_uint16(shifts > largest);

        // Going down, the window gains one row and loses another.
        ushort16 rows[WINDOW], cost = 0;
        for (int y = 0; y < STRIP + WINDOW - 1; ++y) {
            const size_t at = corner + (size_t)y * pitch;
            if (y >= WINDOW) cost -= rows[y % WINDOW];
            cost += rows[y % WINDOW] = row_cost(left + at, right + at - first - 15);
            const int done = y - (WINDOW - 1);
            if (done >= 0) best[done] = min(best[done], least(convert_uint16(cost) << 8 | low_bits));
        }
    }
    for (int y = 0; y < STRIP && top + y < height; ++y) disparity[(size_t)(top + y) * width + x] = best[y] & 255;
})";

std::size_t groups_of(std::size_t size, std::size_t count) { return (count + size - 1) / size; }

/// With those that the windows reach, above and below.
std::size_t padded_rows(std::size_t rows) {
    return groups_of(matcher::strip_height, rows) * matcher::strip_height + 2 * radius;
}

std::vector<std::uint8_t> pad(const picture& plain, std::size_t margin) {
    std::vector<std::uint8_t> padded;
    for (std::size_t y = 0; y < padded_rows(plain.height); ++y) {
        const std::size_t nearest = std::clamp(y, radius, plain.height - 1 + radius) - radius;
        const std::span row = std::span{plain.pixels}.subspan(nearest * plain.width, plain.width);
        padded.insert(padded.end(), margin, row.front());
        padded.insert(padded.end(), row.begin(), row.end());
        padded.insert(padded.end(), radius, row.back());
    }
    return padded;
}

}  // namespace

padded_pair::padded_pair(const picture& left_picture, const picture& right_picture, int largest_disparity)
    : width(left_picture.width),
      height(left_picture.height),
      max_disparity(largest_disparity),
      margin(radius + lanes),
      pitch(margin + width + radius),
      left(pad(left_picture, margin)),
      right(pad(right_picture, margin)) {}

matcher::matcher(const cleat::context& ctx) {
    using cleat::in, cleat::out;
    kernel_ =
        ctx.build(source, "-DRADIUS=" + std::to_string(radius) + " -DSTRIP=" + std::to_string(strip_height))
            .kernel<in<cl_uchar>, in<cl_uchar>, out<cl_uchar>, int, int, int, int, int>("match");

    // Some drivers finish compiling at the first launch, which would otherwise count as matching.
    static const padded_pair dot{{1, 1, {0}}, {1, 1, {0}}, 0};
    match(cleat::queue{ctx}, dot, {0, 1}).wait();
}

cleat::future<std::vector<std::uint8_t>> matcher::match(const cleat::queue& queue, const padded_pair& pair,
                                                        cleat::interval rows) const {
    const auto upload = [&](std::span<const std::uint8_t> whole) {
        const auto band = whole.subspan(rows.begin * pair.pitch, padded_rows(rows.size()) * pair.pitch);
        return queue.upload(cleat::borrow_until_done(band));
    };
    const std::size_t group = std::min(group_width, kernel_.max_group_size());
    const cleat::range items{
        .global = {groups_of(group, pair.width) * group, groups_of(strip_height, rows.size())},
        .local = {group, 1}};

    const auto disparity = queue.alloc<cl_uchar>(pair.width * rows.size());
    queue.run(kernel_, items, upload(pair.left), upload(pair.right), disparity, pair.width, rows.size(),
              pair.margin, pair.pitch, pair.max_disparity);
    return queue.download(disparity);
}

}  // namespace stereo
