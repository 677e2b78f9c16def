#pragma once

#include <cleat/scheduler.hpp>

#include "picture.hpp"

namespace stereo {

/// A rectified pair, with the edges repeated outwards so that the kernel needs no bounds checks.
struct padded_pair {
    padded_pair(const picture& left_picture, const picture& right_picture, int largest_disparity);

    std::size_t width, height;
    int max_disparity;
    /// The added columns before each row, and the length of a row with all of them.
    std::size_t margin, pitch;
    std::vector<std::uint8_t> left, right;
};

/// Block matching on one device: for each pixel of the left picture, the shift of the right one with the
/// least sum of absolute differences over 9x9 pixels. All in integers, so every device gives the same.
class matcher {
public:
    /// One work-item does this many rows of a column.
    static constexpr std::size_t strip_height = 16;

    explicit matcher(const cleat::context& ctx);

    /// `rows` must begin at a multiple of the strip's height, and `pair` must outlive the queue's context.
    cleat::future<std::vector<std::uint8_t>> match(const cleat::queue& queue, const padded_pair& pair,
                                                   cleat::interval rows) const;

private:
    cleat::kernel<cleat::in<cl_uchar>, cleat::in<cl_uchar>, cleat::out<cl_uchar>, int, int, int, int, int>
        kernel_;
};

}  // namespace stereo
