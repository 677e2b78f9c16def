// Reads a journal that its process may still be writing, or may have written over.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "protocol/journal.hpp"
#include "report/data/kernel_tally.hpp"

namespace cleat::report {

struct RawScriptLine {
    std::string file;
    std::string function;
    int line = 0;
    std::optional<std::string> source;  ///< Of a kernel's line, which may be in no file.
};

struct RawFrame {
    std::uint64_t address = 0;
    std::string module_path;
    std::string build_id;
    std::optional<RawScriptLine> script;  ///< For a Python frame, which has nothing else.
};

struct RawSite {
    std::string call;
    std::vector<RawFrame> frames;
};

/// Checks every id and length before it follows it. What fails the check reads as nothing, and marks the
/// journal as damaged.
class JournalReader {
public:
    /// `bytes` must outlive the reader, hold at least a Header, and be aligned for one.
    explicit JournalReader(std::span<const std::byte> bytes);

    /// Takes in the records that were appended since the last call.
    void catch_up();

    const protocol::Header& header() const;
    std::span<const protocol::Id> findings() const { return findings_; }
    std::span<const protocol::Id> censuses() const { return censuses_; }
    std::span<const protocol::Id> time_sums() const { return time_sums_; }
    std::vector<KernelTally> kernels(bool was_cut_short);
    std::vector<std::string> unknown_extensions();
    bool damaged() const { return damaged_; }

    const protocol::Finding* finding(protocol::Id id);
    std::vector<protocol::Participant> participants(protocol::Id finding_id);
    std::optional<RawSite> site(protocol::Id id);
    std::string text(protocol::Id id);

    /// The records of protocol/recording.hpp, in the order in which they were written.
    std::span<const std::pair<protocol::Kind, protocol::Id>> recorded() const { return recorded_; }

    template <class T>
    const T* record(protocol::Id id);
    template <class Element, class T>
    std::span<const Element> trailing(const T& owner, std::uint64_t count);
    void mark_damaged() { damaged_ = true; }

private:
    std::uint64_t used() const;

    std::span<const std::byte> bytes_;
    std::uint64_t scanned_ = sizeof(protocol::Header);
    std::vector<protocol::Id> findings_;
    std::vector<protocol::Id> extensions_;
    std::vector<protocol::Id> tallies_;
    std::vector<protocol::Id> censuses_;
    std::vector<protocol::Id> time_sums_;
    std::vector<std::pair<protocol::Kind, protocol::Id>> recorded_;
    bool damaged_ = false;
};

template <class T>
const T* JournalReader::record(protocol::Id id) {
    if (id == 0) return nullptr;
    if (id % 8 == 0 && id >= sizeof(protocol::Header) && id + sizeof(T) <= used()) {
        const auto* found = reinterpret_cast<const T*>(bytes_.data() + id);
        if (found->record.kind == T::tag) return found;
    }
    damaged_ = true;
    return nullptr;
}

template <class Element, class T>
std::span<const Element> JournalReader::trailing(const T& owner, std::uint64_t count) {
    const auto* start = reinterpret_cast<const std::byte*>(&owner);
    const std::uint64_t size = std::min<std::uint64_t>(owner.record.size, bytes_.data() + used() - start);
    if (size < sizeof(T) || count > (size - sizeof(T)) / sizeof(Element)) {
        damaged_ = true;
        return {};
    }
    return {reinterpret_cast<const Element*>(start + sizeof(T)), count};
}

}  // namespace cleat::report
