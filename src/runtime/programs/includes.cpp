#include "includes.hpp"

#include "paths.hpp"

#include <fstream>
#include <iomanip>
#include <set>
#include <sstream>
#include <vector>

namespace cleat::detail {
namespace {

namespace fs = std::filesystem;

/// A backslash escapes nothing where it separates folders.
constexpr char escape = fs::path::preferred_separator == '\\' ? '\0' : '\\';

/// Nothing if an option brings in files in some other way, or names them in an unknown encoding.
std::optional<std::vector<fs::path>> search_directories(std::string_view options) {
    if (options.starts_with("-i") || options.find(" -i") != options.npos) return std::nullopt;
    std::vector<fs::path> directories{"."};
    for (const include_option& option : include_options(options)) {
        const auto directory = path_of(option.directory);
        if (!directory) return std::nullopt;
        directories.push_back(*directory);
    }
    return directories;
}

std::string without_line_splices(std::string_view text) {
    std::string joined;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const std::string_view rest = text.substr(index);
        if (rest.starts_with("\\\n")) {
            index += 1;
        } else if (rest.starts_with("\\\r\n")) {
            index += 2;
        } else {
            joined += text[index];
        }
    }
    return joined;
}

std::string_view skip_blanks(std::string_view text) {
    while (true) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
        const std::size_t comment_end = text.starts_with("/*") ? text.find("*/", 2) : text.npos;
        if (comment_end == text.npos) return text;
        text.remove_prefix(comment_end + 2);
    }
}

std::optional<std::vector<std::string>> included_names(std::string_view source) {
    const std::string text = without_line_splices(source);
    for (const char* unknowable : {"__has_include", "__DATE__", "__TIME"}) {
        if (text.find(unknowable) != text.npos) return std::nullopt;
    }

    constexpr std::string_view directive = "include";
    std::vector<std::string> names;
    for (std::size_t hash = text.find('#'); hash != text.npos; hash = text.find('#', hash + 1)) {
        std::string_view rest = skip_blanks(std::string_view{text}.substr(hash + 1));
        if (!rest.starts_with(directive)) continue;
        rest = skip_blanks(rest.substr(directive.size()));
        if (!rest.starts_with('"') && !rest.starts_with('<')) return std::nullopt;
        names.emplace_back(rest.substr(1, rest.find_first_of("\">\n", 1) - 1));
    }
    return names;
}

}  // namespace

std::vector<include_option> include_options(std::string_view options) {
    std::vector<include_option> found;
    // The last space keeps the stream from ending, after which it would not tell its position.
    std::istringstream words{std::string(options) + ' '};
    for (std::string word; words >> std::ws && !words.eof();) {
        const auto start = words.tellg();
        words >> word;
        if (!word.starts_with("-I")) continue;
        words.seekg(start + std::streamoff{2});
        if (words >> std::quoted(word, '"', escape))
            found.push_back({static_cast<std::size_t>(start), static_cast<std::size_t>(words.tellg()), word});
    }
    return found;
}

std::optional<std::string> read_file(const fs::path& path) {
    std::error_code ignored;
    std::ifstream file{path, std::ios::binary};
    if (!file || fs::is_directory(path, ignored)) return std::nullopt;
    std::ostringstream contents;
    contents << file.rdbuf();
    return std::move(contents).str();
}

std::optional<std::string> included_text(std::string_view source, std::string_view options) {
    const auto directories = search_directories(options);
    if (!directories) return std::nullopt;

    struct includer {
        std::string text;
        fs::path directory;
    };
    std::string result;
    std::set<fs::path> seen;
    for (std::vector<includer> open{{std::string(source), "."}}; !open.empty();) {
        const includer next = std::move(open.back());
        open.pop_back();
        const auto names = included_names(next.text);
        if (!names) return std::nullopt;

        std::vector<fs::path> places = *directories;
        places.push_back(next.directory);
        for (const std::string& name : *names) {
            const auto relative = path_of(name);
            if (!relative) return std::nullopt;
            for (const fs::path& place : places) {
                std::error_code missing;
                const fs::path file = place / *relative;
                const fs::path identity = fs::canonical(file.parent_path(), missing) / file.filename();
                if (missing || !seen.insert(identity).second) continue;
                if (auto contents = read_file(identity)) {
                    result += text_of(identity).value_or("") + " " + std::to_string(contents->size()) + "\n" +
                              *contents;
                    open.push_back({std::move(*contents), identity.parent_path()});
                }
            }
        }
    }
    return result;
}

}  // namespace cleat::detail
