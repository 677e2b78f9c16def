#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stereo {

/// 8-bit grey, row after row.
struct picture {
    std::size_t width = 0, height = 0;
    std::vector<std::uint8_t> pixels;
};

/// Reads PNG, JPEG, PGM or PPM of any depth. Colour becomes grey, and alpha is ignored.
picture read_picture(const std::string& path);

void write_png(const std::string& path, const picture& grey);

/// Throws if a picture of that size is empty or too large.
void check_size(std::size_t width, std::size_t height);

/// The grey of a colour, by ITU-R BT.601.
inline unsigned luma(unsigned red, unsigned green, unsigned blue) {
    return (77 * red + 150 * green + 29 * blue) / 256;
}

}  // namespace stereo
