#include "check/twins/disk_cache.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "protocol/archive.hpp"

namespace cleat::intercept::disk_cache {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_kept_bytes = 256 << 20;
constexpr std::uintmax_t bytes_between_evictions = 32 << 20;

struct Entry {
    /// In full, so that two keys with one hash only miss.
    std::string key;
    std::string value;
    std::uint64_t checksum = 0;

    CLEAT_FIELDS(a, b, c)
};

/// Beside libcleat's programs. Empty if there is to be no cache.
fs::path directory() {
    if (const char* chosen = std::getenv("CLEAT_CACHE_DIR"))
        return *chosen ? fs::path{chosen} / "twins" : fs::path{};
    if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches && *caches)
        return fs::path{caches} / "cleat/twins";
    const char* home = std::getenv("HOME");
    return home && *home ? fs::path{home} / ".cache/cleat/twins" : fs::path{};
}

std::uint64_t hash_of(const std::string& bytes) { return std::hash<std::string>{}(bytes); }

fs::path entry_for(const std::string& key) { return directory() / std::to_string(hash_of(key)); }

void evict_oldest() {
    std::error_code ignored;
    std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
    for (fs::directory_iterator entry{directory(), ignored}; entry != fs::directory_iterator{};
         entry.increment(ignored)) {
        newest_first.emplace(entry->last_write_time(ignored), *entry);
    }
    std::uintmax_t total = 0;
    for (const auto& [time, entry] : newest_first) {
        if (const std::uintmax_t bytes = entry.file_size(ignored); !ignored) total += bytes;
        if (total > most_kept_bytes) fs::remove(entry, ignored);
    }
}

}  // namespace

std::optional<std::string> load(const std::string& key) {
    if (directory().empty()) return std::nullopt;
    const fs::path path = entry_for(key);
    std::ostringstream bytes;
    bytes << std::ifstream{path, std::ios::binary}.rdbuf();
    std::optional<Entry> entry = protocol::unpacked<Entry>(bytes.view());
    if (!entry || entry->key != key || entry->checksum != hash_of(entry->value)) return std::nullopt;
    std::error_code ignored;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return std::move(entry->value);
}

void store(const std::string& key, const std::string& value) {
    const std::string bytes = protocol::packed(Entry{key, value, hash_of(value)});
    rlimit largest_file{};
    getrlimit(RLIMIT_FSIZE, &largest_file);
    if (directory().empty() ||
        bytes.size() > std::min<std::uintmax_t>(largest_file.rlim_cur, bytes_between_evictions))
        return;
    std::error_code ignored;
    fs::create_directories(directory(), ignored);
    fs::permissions(directory(), fs::perms::owner_all, ignored);
    const fs::path beside = directory() / ("new-" + std::to_string(gettid()));
    const bool is_whole = static_cast<bool>(std::ofstream{beside, std::ios::binary} << bytes << std::flush);
    if (is_whole) fs::rename(beside, entry_for(key), ignored);
    fs::remove(beside, ignored);
    static std::atomic<std::uintmax_t> stored = bytes_between_evictions;
    stored += bytes.size();
    if (stored < bytes_between_evictions) return;
    stored = 0;
    evict_oldest();
}

}  // namespace cleat::intercept::disk_cache
