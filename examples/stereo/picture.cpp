#include "picture.hpp"

#include "netpbm.hpp"

#include <stb_image.h>
#include <stb_image_write.h>

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

namespace stereo {
namespace {

/// stb reads a header more than once, which a pipe would not allow.
std::vector<stbi_uc> read_rest(std::istream& file) {
    constexpr std::size_t block = 1 << 20;
    std::vector<stbi_uc> bytes;
    while (file) {
        const std::size_t had = bytes.size();
        if (had + block > INT_MAX) throw std::runtime_error("it is larger than 2 GiB");
        bytes.resize(had + block);
        file.read(reinterpret_cast<char*>(&bytes[had]), block);
        bytes.resize(had + static_cast<std::size_t>(file.gcount()));
    }
    return bytes;
}

deep_picture decode_png_or_jpeg(const std::vector<stbi_uc>& bytes) {
    const int length = static_cast<int>(bytes.size());
    int width = 0, height = 0;
    if (stbi_info_from_memory(bytes.data(), length, &width, &height, nullptr)) check_size(width, height);
    const std::unique_ptr<stbi_us, void (*)(void*)> grey{
        stbi_load_16_from_memory(bytes.data(), length, &width, &height, nullptr, 1), stbi_image_free};
    if (!grey)
        throw std::runtime_error(std::string("it is damaged or too large (") + stbi_failure_reason() + ")");

    deep_picture result{static_cast<std::size_t>(width), static_cast<std::size_t>(height)};
    result.pixels.assign(grey.get(), grey.get() + result.width * result.height);
    // stb widens a byte by repeating it.
    if (!stbi_is_16_bit_from_memory(bytes.data(), length)) {
        for (std::uint16_t& pixel : result.pixels) pixel &= 0xff00;
    }
    return result;
}

deep_picture decode(const std::string& path) {
    constexpr int png_start = 0x89, jpeg_start = 0xff;
    std::ifstream file{path, std::ios::binary};
    const int first_byte = file.peek();
    if (!file) throw std::runtime_error(std::strerror(errno));
    if (file.eof()) throw std::runtime_error("it is empty");
    if (first_byte == png_start || first_byte == jpeg_start) return decode_png_or_jpeg(read_rest(file));
    return read_netpbm(file);
}

[[noreturn]] void throw_cannot_write(const std::string& path, int reason) {
    throw std::runtime_error("cannot write " + path + ": " + std::strerror(reason));
}

}  // namespace

void check_size(std::size_t width, std::size_t height) {
    constexpr std::size_t longest_side = 65536, most_pixels = 256'000'000;
    if (width == 0 || height == 0) throw std::runtime_error("it has no pixels");
    if (width > longest_side || height > longest_side || width * height > most_pixels) {
        throw std::runtime_error("it is " + std::to_string(width) + "x" + std::to_string(height) +
                                 ", and the limits are 65536 on a side and 256 million pixels");
    }
}

deep_picture read_picture(const std::string& path) try {
    return decode(path);
} catch (const std::runtime_error& problem) {
    throw std::runtime_error("cannot read " + path + ": " + problem.what());
}

unsigned headroom(const deep_picture& deep) {
    return std::min(std::countl_zero(std::ranges::max(deep.pixels)), 8);
}

picture to_eight_bits(const deep_picture& deep, unsigned gain) {
    picture result{deep.width, deep.height, std::vector<std::uint8_t>(deep.pixels.size())};
    std::ranges::transform(deep.pixels, result.pixels.begin(), [gain](unsigned pixel) {
        return static_cast<std::uint8_t>(std::min(((pixel << gain) + 128) >> 8, 255U));
    });
    return result;
}

std::filesystem::path as_path(const std::string& name) { return std::u8string(name.begin(), name.end()); }

void check_writable(const std::string& path) {
    if (std::error_code unknown; std::filesystem::is_directory(as_path(path), unknown))
        throw_cannot_write(path, EISDIR);
    if (access(path.c_str(), W_OK) == 0) return;
    if (errno != ENOENT || path.empty()) throw_cannot_write(path, errno);
    const std::filesystem::path folder = as_path(path).parent_path() / ".";
    if (access(folder.string().c_str(), W_OK) != 0) throw_cannot_write(path, errno);
}

void write_png(const std::string& path, const picture& grey) {
    // stbi_write_png() would not notice a full disk.
    std::ofstream file{path, std::ios::binary};
    const auto append = [](void* stream, void* bytes, int count) {
        static_cast<std::ofstream*>(stream)->write(static_cast<const char*>(bytes), count);
    };
    const bool encoded =
        file && stbi_write_png_to_func(append, &file, static_cast<int>(grey.width),
                                       static_cast<int>(grey.height), 1, grey.pixels.data(), 0);
    if (!encoded || !file.flush()) throw_cannot_write(path, errno);
}

}  // namespace stereo
