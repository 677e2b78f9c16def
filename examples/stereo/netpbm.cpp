#include "netpbm.hpp"

#include <algorithm>
#include <limits>

namespace stereo {
namespace {

unsigned read_number(std::istream& file) {
    while ((file >> std::ws).peek() == '#') file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    unsigned number = 0;
    file >> number;
    return number;
}

}  // namespace

picture read_netpbm(std::istream& file) {
    const std::string kind{static_cast<char>(file.get()), static_cast<char>(file.get())};
    const bool is_text = kind == "P2" || kind == "P3";
    const bool is_colour = kind == "P3" || kind == "P6";
    if (!is_text && !is_colour && kind != "P5") throw std::runtime_error("it is not PNG, JPEG, PGM or PPM");

    picture result{read_number(file), read_number(file)};
    const unsigned white = read_number(file);
    if (!file.ignore() || white == 0 || white > 65535) throw std::runtime_error("its header is damaged");
    check_size(result.width, result.height);

    const auto sample = [&] {
        unsigned value = is_text ? read_number(file) : file.get();
        if (!is_text && white > 255) value = value * 256 + file.get();
        if (!file) throw std::runtime_error("it ends before its last pixel");
        return (std::min(value, white) * 255 + white / 2) / white;
    };
    while (result.pixels.size() < result.width * result.height) {
        const unsigned first = sample();
        const unsigned green = is_colour ? sample() : first;
        const unsigned blue = is_colour ? sample() : first;
        result.pixels.push_back(static_cast<std::uint8_t>(luma(first, green, blue)));
    }
    return result;
}

}  // namespace stereo
