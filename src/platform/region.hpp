// Sets of bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace cleat::platform {

inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    std::uint64_t size() const { return end - begin; }
    bool empty() const { return end <= begin; }
    bool contains(std::uint64_t byte) const { return begin <= byte && byte < end; }
    Range shared_with(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
    bool overlaps(Range other) const { return !shared_with(other).empty(); }
    bool operator==(const Range&) const = default;
};

/// Rows of bytes at regular distances: a plain range, a rectangle or a box.
struct Region {
    std::uint64_t begin = 0;
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 1;
    std::uint64_t row_pitch = 0;
    std::uint64_t slices = 1;
    std::uint64_t slice_pitch = 0;

    static Region of(Range range) { return {range.begin, range.size()}; }

    bool empty() const { return row_bytes == 0 || rows == 0 || slices == 0; }
    bool operator==(const Region&) const = default;

    Range extent() const {
        if (empty()) return {begin, begin};
        return {begin, begin + ((slices - 1) * slice_pitch) + ((rows - 1) * row_pitch) + row_bytes};
    }

    /// The same bytes in as few rows as possible.
    Region compact() const;

    bool contains(std::uint64_t byte) const;

    /// The first bytes of `range` that are in the region.
    std::optional<Range> first_within(Range range) const;

    bool overlaps(const Region& other) const;

    template <class Visit>
    void for_each_row(Visit&& visit) const {
        if (empty()) return;
        for (std::uint64_t slice = 0; slice < slices; ++slice) {
            for (std::uint64_t row = 0; row < rows; ++row) {
                const std::uint64_t start = begin + (slice * slice_pitch) + (row * row_pitch);
                visit(Range{start, start + row_bytes});
            }
        }
    }
};

}  // namespace cleat::platform
