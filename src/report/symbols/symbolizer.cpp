#include "report/symbols/symbolizer.hpp"

#include <filesystem>
#include <fstream>

#include "report/symbols/debug_info.hpp"
#include "report/symbols/origin.hpp"

namespace cleat::report {
namespace {

constexpr std::size_t longest_source_line = 400;

std::vector<std::string> read_source(const std::string& file) {
    std::vector<std::string> lines;
    // A program compiled from a pipe names "/dev/stdin" as its source.
    std::error_code ignored;
    if (file.starts_with("/dev/") || !std::filesystem::is_regular_file(file, ignored)) return lines;
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
        line.erase(line.find_last_not_of(" \t\r") + 1);
        line.erase(0, line.find_first_not_of(" \t"));
        if (line.size() > longest_source_line) line.replace(longest_source_line, line.npos, "...");
        lines.push_back(std::move(line));
    }
    return lines;
}

/// A path that -ffile-prefix-map made relative starts at the project's root, which mostly lies above the
/// binary.
std::string locate_source(const std::string& file, const std::filesystem::path& module) {
    if (file.empty() || file.starts_with('/')) return file;
    std::error_code ignored;
    for (auto directory = module.parent_path(); directory.has_relative_path();
         directory = directory.parent_path()) {
        if (std::filesystem::exists(directory / file, ignored)) return directory / file;
    }
    return file;
}

}  // namespace

Symbolizer::Symbolizer() = default;
Symbolizer::~Symbolizer() = default;

std::vector<Frame> Symbolizer::stack(const std::vector<RawFrame>& raw_frames) {
    std::vector<Frame> frames;
    std::vector<Origin> origins;
    for (const RawFrame& raw : raw_frames) {
        if (const auto& script = raw.script) {
            frames.push_back(
                {.function = script->function,
                 .file = script->file,
                 .line = script->line,
                 .source = script->source ? *script->source : source_line(script->file, script->line)});
            origins.push_back(script->source ? Origin::user : origin_of_script(script->file));
            continue;
        }
        for (const Frame& frame : frames_at(raw)) {
            frames.push_back(frame);
            origins.push_back(origin_of(frame, raw.module_path));
        }
    }
    // Someone who checks an installed program wants to see that program's frames.
    const Origin own = std::ranges::count(origins, Origin::user) > 0 ? Origin::user : Origin::installed;
    for (std::size_t i = 0; i < frames.size(); ++i) frames[i].own = origins[i] == own;
    return frames;
}

DebugInfo& Symbolizer::debug_info(const RawFrame& raw) {
    Module& module = modules_[{raw.module_path, raw.build_id}];
    if (!module.debug_info) module.debug_info = std::make_unique<DebugInfo>(raw.module_path, raw.build_id);
    return *module.debug_info;
}

const std::vector<Frame>& Symbolizer::frames_at(const RawFrame& raw) {
    std::vector<Frame>& frames = modules_[{raw.module_path, raw.build_id}].frames[raw.address];
    if (frames.empty()) {
        frames = debug_info(raw).frames_at(raw.address);
        for (Frame& frame : frames) {
            frame.module = std::filesystem::path(raw.module_path).filename();
            frame.module_path = raw.module_path;
            frame.offset = raw.address;
            frame.source = source_line(locate_source(frame.file, raw.module_path), frame.line);
        }
    }
    return frames;
}

std::string Symbolizer::source_line(const std::string& file, int line) {
    if (line <= 0) return {};
    const auto [entry, is_new] = sources_.try_emplace(file);
    if (is_new) entry->second = read_source(file);
    return line <= std::ssize(entry->second) ? entry->second[line - 1] : "";
}

}  // namespace cleat::report
