#include "check/twins/sources.hpp"

#include <filesystem>

#include <chrono>
#include "check/twins/disk_cache.hpp"

namespace cleat::intercept {
namespace {

twin::Unit unit_of(std::string text, const char* options, std::vector<twin::Header> headers) {
    std::error_code gone;
    return {std::move(text), options ? options : "", std::move(headers), std::filesystem::current_path(gone),
            std::chrono::nanoseconds{std::chrono::system_clock::now().time_since_epoch()}.count()};
}

std::string key_of_binary(std::uint64_t hash) { return "source of binary " + std::to_string(hash); }

}  // namespace

void note_build(const model::Program& program, const char* options, std::vector<twin::Header> headers) {
    auto& source = program.notes.of<ProgramSource>();
    ++source.builds;
    if (program.source != model::Program::Source::text || source.units.empty()) return;
    source.units = {unit_of(std::move(source.units.front().source), options, std::move(headers))};
}

void adopt_source(const model::Program& program, const char* text, const char* options) {
    auto& source = program.notes.of<ProgramSource>();
    source = {{unit_of(text, options, {})}, source.builds + 1};
}

void remember_source(std::uint64_t binary_hash, const std::vector<twin::Unit>& units) {
    disk_cache::store(key_of_binary(binary_hash), protocol::packed(units));
}

std::vector<twin::Unit> source_of(const model::Program& program) {
    const std::vector<twin::Unit>& units = program.notes.of<ProgramSource>().units;
    if (program.source != model::Program::Source::binary || !units.empty()) return units;
    return protocol::unpacked<std::vector<twin::Unit>>(
               disk_cache::load(key_of_binary(program.source_hash)).value_or(""))
        .value_or(std::vector<twin::Unit>{});
}

}  // namespace cleat::intercept
