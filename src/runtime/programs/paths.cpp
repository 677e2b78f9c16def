#include "paths.hpp"

namespace cleat::detail {
namespace {

constexpr bool paths_are_bytes = std::is_same_v<std::filesystem::path::value_type, char>;

}  // namespace

std::optional<std::filesystem::path> path_of(std::string_view text) try {
    if (paths_are_bytes) return text;
    return std::u8string(text.begin(), text.end());
} catch (const std::system_error&) {
    return std::nullopt;
}

std::optional<std::string> text_of(const std::filesystem::path& path) try {
    if (paths_are_bytes) return path.string();
    const std::u8string text = path.generic_u8string();
    return std::string(text.begin(), text.end());
} catch (const std::system_error&) {
    return std::nullopt;
}

}  // namespace cleat::detail
