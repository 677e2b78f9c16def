#include "footage.hpp"

#include <algorithm>

namespace stereo {
namespace {

constexpr std::size_t strip_rows = matcher::strip_height;

/// Bounds the memory that a job needs.
std::size_t most_strips_in_band(std::size_t width) { return (std::size_t{8} << 20) / (width * strip_rows); }

std::size_t bands_in_frame(std::size_t width, std::size_t strips, std::size_t frames) {
    constexpr std::size_t least_jobs = 256;
    return std::min(std::max((least_jobs - 1) / frames, (strips - 1) / most_strips_in_band(width)) + 1,
                    strips);
}

}  // namespace

footage::footage(std::size_t width, std::size_t height, std::size_t frames)
    : frames_(frames),
      strips_per_frame_((height + strip_rows - 1) / strip_rows),
      bands_per_frame_(bands_in_frame(width, strips_per_frame_, frames)),
      disparity_{width, height, std::vector<std::uint8_t>(width * height)},
      has_strip_(strips_per_frame_) {}

cleat::split_range footage::rows() const {
    return {disparity_.height, strip_rows, most_strips_in_band(disparity_.width) * strip_rows};
}

cleat::interval footage::rows_of(std::size_t band) const {
    const auto top_of = [this](std::size_t place) {
        return std::min(place * strips_per_frame_ / bands_per_frame_ * strip_rows, disparity_.height);
    };
    return {top_of(band % bands_per_frame_), top_of(band % bands_per_frame_ + 1)};
}

void footage::keep(cleat::interval rows, std::span<const std::uint8_t> band) {
    const std::size_t width = disparity_.width;
    for (std::size_t row = rows.begin; row < rows.end; row += strip_rows) {
        const auto strip =
            band.subspan((row - rows.begin) * width, std::min(strip_rows, rows.end - row) * width);
        std::uint8_t* const kept = &disparity_.pixels[row * width];
        if (!has_strip_[row / strip_rows]) {
            std::copy(strip.begin(), strip.end(), kept);
            has_strip_[row / strip_rows] = true;
        } else if (!std::equal(strip.begin(), strip.end(), kept)) {
            throw std::runtime_error("two frames of the same pair gave different results");
        }
    }
}

}  // namespace stereo
