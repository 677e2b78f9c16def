#pragma once

#include <algorithm>
#include <cstddef>

namespace cleat::detail {

/// The elements [begin, end) of an array.
struct stretch {
    std::size_t begin = 0, end = 0;

    std::size_t size() const { return end - begin; }
    bool empty() const { return begin == end; }
    bool contains(const stretch& other) const { return begin <= other.begin && other.end <= end; }
    bool overlaps(const stretch& other) const { return begin < other.end && other.begin < end; }
    /// The two must overlap.
    stretch within(const stretch& other) const {
        return {std::max(begin, other.begin), std::min(end, other.end)};
    }

    friend auto operator<=>(const stretch&, const stretch&) = default;
};

}  // namespace cleat::detail
