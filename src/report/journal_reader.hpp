// Reads a journal that its process may still be writing, or may have written over.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "check/wire/journal.hpp"

namespace cleat::report {

struct RawFrame {
    std::uint64_t address = 0;
    std::string module_path;
    std::string build_id;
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

    const wire::Header& header() const;
    std::span<const wire::Id> findings() const { return findings_; }
    std::vector<std::string> unknown_extensions();
    bool damaged() const { return damaged_; }

    const wire::Finding* finding(wire::Id id);
    std::vector<wire::Participant> participants(wire::Id finding_id);
    std::optional<RawSite> site(wire::Id id);
    std::string text(wire::Id id);

private:
    template <class T>
    const T* record(wire::Id id);
    template <class Element, class T>
    std::span<const Element> trailing(const T& owner, std::uint64_t count);
    std::uint64_t used() const;

    std::span<const std::byte> bytes_;
    std::uint64_t scanned_ = sizeof(wire::Header);
    std::vector<wire::Id> findings_;
    std::vector<wire::Id> extensions_;
    bool damaged_ = false;
};

}  // namespace cleat::report
