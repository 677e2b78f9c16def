#include "report/journal_reader.hpp"

#include <algorithm>

namespace cleat::report {

JournalReader::JournalReader(std::span<const std::byte> bytes) : bytes_(bytes) { catch_up(); }

const wire::Header& JournalReader::header() const {
    return *reinterpret_cast<const wire::Header*>(bytes_.data());
}

std::uint64_t JournalReader::used() const {
    return std::min<std::uint64_t>(std::max(header().used.load(), scanned_), bytes_.size());
}

void JournalReader::catch_up() {
    if (header().magic != wire::journal_magic) damaged_ = true;
    const std::uint64_t end = used();
    while (scanned_ + sizeof(wire::Record) <= end) {
        const wire::Record next = *reinterpret_cast<const wire::Record*>(bytes_.data() + scanned_);
        if (next.size < sizeof(wire::Record) || next.size % 8 != 0 || next.size > end - scanned_) {
            damaged_ = true;
            return;
        }
        const auto id = static_cast<wire::Id>(scanned_);
        if (next.kind == wire::Kind::finding) findings_.push_back(id);
        if (next.kind == wire::Kind::extension) extensions_.push_back(id);
        if (next.kind >= wire::Kind::object && next.kind <= wire::Kind::span) {
            recorded_.emplace_back(next.kind, id);
        }
        scanned_ += next.size;
    }
}

std::string JournalReader::text(wire::Id id) {
    const auto* found = record<wire::Text>(id);
    if (!found) return {};
    const auto characters = trailing<char>(*found, found->length);
    return {characters.begin(), characters.end()};
}

const wire::Finding* JournalReader::finding(wire::Id id) { return record<wire::Finding>(id); }

std::vector<wire::Participant> JournalReader::participants(wire::Id finding_id) {
    const auto* found = finding(finding_id);
    if (!found) return {};
    const auto all = trailing<wire::Participant>(*found, found->participants);
    return {all.begin(), all.end()};
}

std::optional<RawSite> JournalReader::site(wire::Id id) {
    const auto* found = record<wire::Site>(id);
    if (!found) return std::nullopt;
    RawSite result{.call = text(found->call)};
    for (const wire::Frame& frame : trailing<wire::Frame>(*found, found->depth)) {
        RawFrame& raw = result.frames.emplace_back(RawFrame{.address = frame.address});
        if (const auto* module = record<wire::Module>(frame.module)) {
            raw.module_path = text(module->path);
            raw.build_id = text(module->build_id);
        }
        if (const auto* script = record<wire::ScriptLine>(frame.script_line)) {
            raw.script = {text(script->file), text(script->function),
                          std::max(static_cast<int>(script->line), 0)};
        }
    }
    return result;
}

std::vector<std::string> JournalReader::unknown_extensions() {
    std::vector<std::string> names;
    for (const wire::Id id : extensions_) {
        if (const auto* extension = record<wire::Extension>(id)) names.push_back(text(extension->name));
    }
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

}  // namespace cleat::report
