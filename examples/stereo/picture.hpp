#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace stereo {

/// Grey, row after row.
template <class Sample>
struct basic_picture {
    std::size_t width = 0, height = 0;
    std::vector<Sample> pixels;
};
using picture = basic_picture<std::uint8_t>;
/// The high byte is the 8-bit value.
using deep_picture = basic_picture<std::uint16_t>;

/// Reads PNG, JPEG, PGM or PPM of any depth, also from a pipe. Colour becomes grey, and alpha is ignored.
deep_picture read_picture(const std::string& path);

/// The high bits that no pixel uses, up to 8. Cameras often store 10 or 12 bits in the low end of 16.
unsigned headroom(const deep_picture& deep);
/// `gain` is in bits, and at most the headroom.
picture to_eight_bits(const deep_picture& deep, unsigned gain);

/// Throws as write_png() would on opening the file, but leaves it as it is.
void check_writable(const std::string& path);
void write_png(const std::string& path, const picture& grey);

/// Throws if a picture of that size is empty or too large.
void check_size(std::size_t width, std::size_t height);

/// The grey of a colour, by ITU-R BT.601.
inline unsigned luma(unsigned red, unsigned green, unsigned blue) {
    return (77 * red + 150 * green + 29 * blue) / 256;
}

/// On Windows, a path would not take a plain string for UTF-8.
std::filesystem::path as_path(const std::string& name);

}  // namespace stereo
