#include "program_cache.hpp"

#include "includes.hpp"
#include "paths.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <random>
#include <sstream>

namespace cleat::detail {
namespace {

// Part of every key, so an entry of another version is never loaded. Raise it when an entry's layout changes.
constexpr std::string_view entry_format = "cleat program 2";

constexpr std::string_view extension = ".cleat-program";
constexpr std::uintmax_t most_bytes = std::uintmax_t{256} << 20;

/// The context has checked the directory's name.
std::filesystem::path entry_path(const std::string& directory, const std::string& key) {
    return path_of(directory + "/" + short_hash(key).append(extension)).value_or("");
}

std::string serialize(const std::string& key, const cached_program& built) {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    out << std::quoted(key) << std::quoted(built.log) << std::quoted(built.binary) << built.has_variables;
    for (const auto& [name, parameters] : built.signatures) {
        out << std::quoted(name) << parameters.size();
        for (const source_parameter& one : parameters) {
            out << std::quoted(one.name) << std::quoted(one.type) << one.address << ' ' << one.image_access
                << ' ' << one.is_const;
        }
    }
    return std::move(out).str();
}

std::optional<cached_program> deserialize(const std::string& key, std::string text) {
    std::istringstream in{std::move(text)};
    in.imbue(std::locale::classic());
    std::string stored_key;
    cached_program built;
    if (!(in >> std::quoted(stored_key) >> std::quoted(built.log) >> std::quoted(built.binary) >>
          built.has_variables) ||
        stored_key != key) {
        return std::nullopt;
    }
    std::string name;
    for (std::size_t count = 0; in >> std::quoted(name) >> count;) {
        signature& parameters = built.signatures[name];
        parameters.resize(count);
        for (source_parameter& one : parameters) {
            in >> std::quoted(one.name) >> std::quoted(one.type) >> one.address >> one.image_access >>
                one.is_const;
        }
    }
    return built;
}

/// Whether a file is an entry or the draft of one: HASH.cleat-program or HASH.cleat-program.NUMBER.
bool is_ours(std::string_view name) {
    const auto is_number = [](std::string_view text) {
        return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
    };
    const std::size_t end = name.find(extension);
    if (end == name.npos || !is_number(name.substr(0, end))) return false;
    name.remove_prefix(end + extension.size());
    return name.empty() || (name.front() == '.' && is_number(name.substr(1)));
}

/// Removes the least recently used entries beyond the limit, other than `newest`.
void evict(const std::filesystem::path& newest) {
    namespace fs = std::filesystem;
    std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
    std::uintmax_t total = 0;
    std::error_code failed;
    for (fs::directory_iterator next{newest.parent_path(), failed}, end; !failed && next != end;
         next.increment(failed)) {
        if (!is_ours(text_of(next->path().filename()).value_or(""))) continue;
        std::error_code gone;
        const std::uintmax_t bytes = next->file_size(gone);
        if (gone) continue;
        total += bytes;
        if (next->path().filename() != newest.filename())
            entries.emplace_back(next->last_write_time(gone), bytes, next->path());
    }
    std::ranges::sort(entries);
    for (const auto& [used, bytes, path] : entries) {
        if (total <= most_bytes) break;
        fs::remove(path, failed);
        total -= bytes;
    }
}

}  // namespace

std::string short_hash(std::string_view text) { return std::to_string(std::hash<std::string_view>{}(text)); }

std::string cache_key(const device& target, std::string_view source, std::string_view options,
                      std::string_view included) {
    std::string key;
    const auto add = [&key](std::string_view part) {
        key.append(std::to_string(part.size())).append(":").append(part);
    };
    add(entry_format);
    add(target.platform().name());
    add(target.platform().version());
    for (const cl_device_info property :
         {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION}) {
        add(target.info<std::string>(property));
    }
    add(options);
    add(source);
    add(included);
    return key;
}

std::optional<cached_program> load_program(const std::string& directory, const std::string& key) {
    const std::filesystem::path path = entry_path(directory, key);
    const std::string entry = read_file(path).value_or("");
    const std::size_t line_end = entry.find('\n');
    if (line_end == entry.npos) return std::nullopt;

    // Drivers crash on damaged binaries, so they never get to see one.
    std::string body = entry.substr(line_end + 1);
    if (entry.compare(0, line_end, short_hash(body)) != 0) return std::nullopt;

    // Eviction goes by this time, as the time of access is often not kept.
    std::error_code read_only;
    std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), read_only);
    return deserialize(key, std::move(body));
}

void store_program(const std::string& directory, const std::string& key, const cached_program& built) {
    std::error_code failed;
    const std::filesystem::path path = entry_path(directory, key);
    std::filesystem::create_directories(path.parent_path(), failed);
    const auto draft = std::filesystem::path{path}.concat("." + std::to_string(std::random_device{}()));

    const std::string body = serialize(key, built);
    std::ofstream file{draft, std::ios::binary};
    file << short_hash(body) << '\n' << body;
    file.close();
    // Windows refuses while another process reads the entry. Then that one stays, which is as good.
    if (file) std::filesystem::rename(draft, path, failed);
    if (!file || failed) std::filesystem::remove(draft, failed);
    evict(path);
}

}  // namespace cleat::detail
