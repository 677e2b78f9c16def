#include "report/read/journal_reader.hpp"

#include <algorithm>

namespace cleat::report {

JournalReader::JournalReader(std::span<const std::byte> bytes) : bytes_(bytes) { catch_up(); }

const protocol::Header& JournalReader::header() const {
    return *reinterpret_cast<const protocol::Header*>(bytes_.data());
}

std::uint64_t JournalReader::used() const {
    return std::min<std::uint64_t>(std::max(header().used.load(), scanned_), bytes_.size());
}

void JournalReader::catch_up() {
    if (header().magic != protocol::journal_magic) damaged_ = true;
    const std::uint64_t end = used();
    while (scanned_ + sizeof(protocol::Record) <= end) {
        const protocol::Record next = *reinterpret_cast<const protocol::Record*>(bytes_.data() + scanned_);
        if (next.size < sizeof(protocol::Record) || next.size % 8 != 0 || next.size > end - scanned_) {
            damaged_ = true;
            return;
        }
        const auto id = static_cast<protocol::Id>(scanned_);
        if (next.kind == protocol::Kind::finding) findings_.push_back(id);
        if (next.kind == protocol::Kind::kernel_tally) tallies_.push_back(id);
        if (next.kind == protocol::Kind::census) censuses_.push_back(id);
        if (next.kind == protocol::Kind::time_sum) time_sums_.push_back(id);
        if (next.kind == protocol::Kind::extension) extensions_.push_back(id);
        if (next.kind >= protocol::Kind::object && next.kind <= protocol::Kind::span) {
            recorded_.emplace_back(next.kind, id);
        }
        scanned_ += next.size;
    }
}

std::string JournalReader::text(protocol::Id id) {
    const auto* found = record<protocol::Text>(id);
    if (!found) return {};
    const auto characters = trailing<char>(*found, found->length);
    return {characters.begin(), characters.end()};
}

const protocol::Finding* JournalReader::finding(protocol::Id id) { return record<protocol::Finding>(id); }

std::vector<protocol::Participant> JournalReader::participants(protocol::Id finding_id) {
    const auto* found = finding(finding_id);
    if (!found) return {};
    const auto all = trailing<protocol::Participant>(*found, found->participants);
    return {all.begin(), all.end()};
}

std::optional<RawSite> JournalReader::site(protocol::Id id) {
    const auto* found = record<protocol::Site>(id);
    if (!found) return std::nullopt;
    RawSite result{.call = text(found->call)};
    for (const protocol::Frame& frame : trailing<protocol::Frame>(*found, found->depth)) {
        RawFrame& raw = result.frames.emplace_back(RawFrame{.address = frame.address});
        if (const auto* module = record<protocol::Module>(frame.module)) {
            raw.module_path = text(module->path);
            raw.build_id = text(module->build_id);
        }
        if (const auto* script = record<protocol::ScriptLine>(frame.script_line)) {
            raw.script = {text(script->file), text(script->function),
                          std::max(static_cast<int>(script->line), 0)};
            if (script->source != 0) raw.script->source = text(script->source);
        }
    }
    return result;
}

std::vector<KernelTally> JournalReader::kernels(bool was_cut_short) {
    std::vector<KernelTally> all;
    for (const protocol::Id id : tallies_) {
        const auto* tally = record<protocol::KernelTally>(id);
        if (!tally) continue;
        const std::uint64_t checked = tally->checked;
        const std::uint64_t unchecked = tally->unchecked;
        const bool was_running = tally->ran_at_failure != 0 || (was_cut_short && tally->running_on != 0);
        if (checked + unchecked > 0 || was_running)
            all.push_back({text(tally->name), checked + unchecked, checked, text(tally->reason), was_running,
                           tally->partly_traced});
    }
    return all;
}

std::vector<std::string> JournalReader::unknown_extensions() {
    std::vector<std::string> names;
    for (const protocol::Id id : extensions_) {
        if (const auto* extension = record<protocol::Extension>(id)) names.push_back(text(extension->name));
    }
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

}  // namespace cleat::report
