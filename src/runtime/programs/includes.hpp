#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleat::detail {

std::optional<std::string> read_file(const std::filesystem::path& path);

/// A `-I DIRECTORY`, and its place in the build options.
struct include_option {
    std::size_t begin;
    std::size_t end;
    std::string directory;
};

std::vector<include_option> include_options(std::string_view options);

/// The names and contents of all files that a source may include, directly or not. It errs on the side
/// of too many: every directive counts, in every directory that a compiler might search.
///
/// Nothing if the text does not decide the result, as with `#include MACRO` or `__TIME__`.
std::optional<std::string> included_text(std::string_view source, std::string_view options);

}  // namespace cleat::detail
