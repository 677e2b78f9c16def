#include "picture.hpp"

#include "netpbm.hpp"

#include <stb_image.h>
#include <stb_image_write.h>

#include <cstring>
#include <fstream>
#include <memory>

namespace stereo {
namespace {

picture decode(const std::string& path) {
    std::ifstream file{path, std::ios::binary};
    const int first_byte = file.peek();
    if (!file) throw std::runtime_error(std::strerror(errno));
    if (first_byte == 'P') return read_netpbm(file);

    int width = 0, height = 0;
    if (stbi_info(path.c_str(), &width, &height, nullptr)) check_size(width, height);
    const std::unique_ptr<stbi_uc, void (*)(void*)> grey{stbi_load(path.c_str(), &width, &height, nullptr, 1),
                                                         stbi_image_free};
    if (!grey) {
        throw std::runtime_error(std::string("it is damaged, or not PNG, JPEG, PGM or PPM (") +
                                 stbi_failure_reason() + ")");
    }
    picture result{static_cast<std::size_t>(width), static_cast<std::size_t>(height)};
    result.pixels.assign(grey.get(), grey.get() + result.width * result.height);
    return result;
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

picture read_picture(const std::string& path) try {
    return decode(path);
} catch (const std::runtime_error& problem) {
    throw std::runtime_error("cannot read " + path + ": " + problem.what());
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
    if (!encoded || !file.flush())
        throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno));
}

}  // namespace stereo
