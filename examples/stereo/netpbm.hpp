#pragma once

#include "picture.hpp"

#include <istream>

namespace stereo {

/// Reads PGM or PPM. stb's reader swaps the bytes of 16-bit samples, ignores the maximum value, and gives
/// uninitialized memory for a file that was cut short.
deep_picture read_netpbm(std::istream& file);

}  // namespace stereo
