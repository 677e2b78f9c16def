#include "netpbm.hpp"

#include <algorithm>
#include <cctype>

namespace stereo {
namespace {

constexpr int end_of_file = std::char_traits<char>::eof();

/// Stops before the end of the line.
void skip_comment(std::istream& file) {
    if (file.peek() != '#') return;
    for (int next = '#'; next != '\n' && next != '\r' && next != end_of_file; next = file.peek())
        file.ignore();
}

unsigned read_number(std::istream& file, const char* part) {
    while ((file >> std::ws).peek() == '#') skip_comment(file);
    if (file.eof()) throw std::runtime_error("it ends before its last pixel");
    unsigned number = 0;
    if (!std::isdigit(file.peek()) || !(file >> number)) {
        throw std::runtime_error(std::string("it is damaged: ") + part + " is not a valid number");
    }
    return number;
}

/// One byte ends the header, as the next may be a pixel. But a header with Windows line ends has two.
void end_header(std::istream& file, bool has_windows_lines) {
    skip_comment(file);
    const int last = file.get();
    if (last != end_of_file && !std::isspace(last)) throw std::runtime_error("its header is damaged");
    if (has_windows_lines && last == '\r' && file.peek() == '\n') file.ignore();
}

/// Takes the end of the first line, and returns whether that is CR LF or the header is all on one line.
bool may_have_windows_lines(std::istream& file) {
    if (file.peek() == '\n') return false;
    if (file.peek() != '\r') return true;
    file.ignore();
    return file.peek() == '\n';
}

}  // namespace

deep_picture read_netpbm(std::istream& file) {
    const std::string kind{static_cast<char>(file.get()), static_cast<char>(file.get())};
    const bool is_text = kind == "P2" || kind == "P3";
    const bool is_colour = kind == "P3" || kind == "P6";
    if (!is_text && !is_colour && kind != "P5") throw std::runtime_error("it is not PNG, JPEG, PGM or PPM");
    const bool has_windows_lines = may_have_windows_lines(file);

    deep_picture result{read_number(file, "the width"), read_number(file, "the height")};
    check_size(result.width, result.height);
    const unsigned white = read_number(file, "the largest value");
    if (white == 0 || white > 65535) throw std::runtime_error("its largest value is not from 1 to 65535");
    end_header(file, has_windows_lines);

    // Full depths are only shifted, so that they give what the same pixels in a PNG do.
    const unsigned deep_white = white == 65535 ? white : 0xff00;
    const auto sample = [&] {
        unsigned value = is_text ? read_number(file, "a pixel") : file.get();
        if (!is_text && white > 255) value = value * 256 + file.get();
        if (!file) throw std::runtime_error("it ends before its last pixel");
        return (std::min(value, white) * deep_white + white / 2) / white;
    };
    while (result.pixels.size() < result.width * result.height) {
        const unsigned first = sample();
        const unsigned green = is_colour ? sample() : first;
        const unsigned blue = is_colour ? sample() : first;
        const unsigned grey = luma(first, green, blue);
        result.pixels.push_back(static_cast<std::uint16_t>(white == 255 ? grey & 0xff00 : grey));
    }
    return result;
}

}  // namespace stereo
