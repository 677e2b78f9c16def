#include "platform/region.hpp"

namespace cleat::platform {

Region Region::compact() const {
    Region result = *this;
    if (empty()) return result;
    for (int dimension = 0; dimension < 2; ++dimension) {
        if (result.rows > 1 && result.row_pitch != result.row_bytes) break;
        result = {result.begin, result.row_bytes * result.rows, result.slices, result.slice_pitch};
    }
    return result;
}

bool Region::contains(std::uint64_t byte) const { return first_within({byte, byte + 1}).has_value(); }

std::optional<Range> Region::first_within(Range range) const {
    if (!extent().overlaps(range)) return std::nullopt;
    // Rows rise in address, so the answer lies in the row that `range` starts in, or in the next one.
    const auto index_at = [&](std::uint64_t start, std::uint64_t pitch, std::uint64_t count) {
        return range.begin <= start || pitch == 0 ? 0 : std::min((range.begin - start) / pitch, count - 1);
    };
    const std::uint64_t first_slice = index_at(begin, slice_pitch, slices);
    for (std::uint64_t slice = first_slice; slice < std::min(first_slice + 2, slices); ++slice) {
        const std::uint64_t slice_start = begin + (slice * slice_pitch);
        const std::uint64_t first_row = index_at(slice_start, row_pitch, rows);
        for (std::uint64_t row = first_row; row < std::min(first_row + 2, rows); ++row) {
            const std::uint64_t start = slice_start + (row * row_pitch);
            const Range shared = range.shared_with({start, start + row_bytes});
            if (!shared.empty()) return shared;
        }
    }
    return std::nullopt;
}

bool Region::overlaps(const Region& other) const {
    if (!extent().overlaps(other.extent())) return false;
    bool found = false;
    for_each_row([&](Range row) { found = found || other.first_within(row); });
    return found;
}

}  // namespace cleat::platform
