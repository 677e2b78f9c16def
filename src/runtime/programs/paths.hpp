// The library holds a path as a string: its bytes on POSIX, and UTF-8 on Windows, whatever the code page.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cleat::detail {

/// Nothing if the system's paths are Unicode and the text is not UTF-8.
std::optional<std::filesystem::path> path_of(std::string_view text);

/// With forward slashes, which every compiler's options take. Nothing if Windows has a name that is not
/// Unicode.
std::optional<std::string> text_of(const std::filesystem::path& path);

}  // namespace cleat::detail
