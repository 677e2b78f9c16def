#include "check/twins/sources.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

namespace cleat::intercept {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_kept_bytes = 128 << 20;

/// Beside libcleat's programs. Empty if there is to be no cache.
fs::path source_directory() {
    if (const char* chosen = std::getenv("CLEAT_CACHE_DIR"))
        return *chosen ? fs::path{chosen} / "sources" : fs::path{};
    if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches && *caches)
        return fs::path{caches} / "cleat/sources";
    const char* home = std::getenv("HOME");
    return home && *home ? fs::path{home} / ".cache/cleat/sources" : fs::path{};
}

fs::path entry_for(std::uint64_t binary_hash) {
    return source_directory() / (std::to_string(binary_hash) + ".v1");
}

void evict_oldest() {
    std::error_code ignored;
    std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
    for (fs::directory_iterator entry{source_directory(), ignored}; entry != fs::directory_iterator{};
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

void note_build(const model::Program& program, const char* options, std::vector<twin::Header> headers) {
    auto& source = program.notes.of<ProgramSource>();
    ++source.builds;
    if (program.source != model::Program::Source::text || source.units.empty()) return;
    std::error_code gone;
    twin::Unit& unit = source.units.front();
    unit.options = options ? options : "";
    unit.headers = std::move(headers);
    unit.directory = fs::current_path(gone);
    unit.built_at = std::time(nullptr);
}

void remember_source(std::uint64_t binary_hash, const std::vector<twin::Unit>& units) {
    const std::string bytes = protocol::packed(units);
    rlimit largest_file{};
    getrlimit(RLIMIT_FSIZE, &largest_file);
    if (source_directory().empty() || bytes.size() > largest_file.rlim_cur) return;
    std::error_code ignored;
    fs::create_directories(source_directory(), ignored);
    fs::permissions(source_directory(), fs::perms::owner_all, ignored);
    const fs::path beside = source_directory() / ("new-" + std::to_string(gettid()));
    const bool is_whole = static_cast<bool>(std::ofstream{beside, std::ios::binary} << bytes << std::flush);
    if (is_whole) fs::rename(beside, entry_for(binary_hash), ignored);
    fs::remove(beside, ignored);
    static std::atomic<unsigned> stored = 0;
    if (stored++ % 64 == 0) evict_oldest();
}

std::vector<twin::Unit> source_of(const model::Program& program) {
    if (program.source != model::Program::Source::binary) return program.notes.of<ProgramSource>().units;
    if (source_directory().empty()) return {};
    std::ifstream file{entry_for(program.source_hash), std::ios::binary};
    return protocol::unpacked<std::vector<twin::Unit>>(std::string{std::istreambuf_iterator{file}, {}})
        .value_or(std::vector<twin::Unit>{});
}

}  // namespace cleat::intercept
