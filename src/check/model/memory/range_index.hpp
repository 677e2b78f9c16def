#pragma once

#include <array>
#include <bit>
#include <map>

#include "check/model/memory/region.hpp"
#include "check/model/types.hpp"

namespace cleat::model {

/// Finds the items whose ranges overlap a given one. Ranges are filed by size class, so that one
/// huge range doesn't widen the search among many small ones.
template <class T>
class RangeIndex {
public:
    void insert(Range range, T* item) { class_of(range).emplace(range.begin, Entry{range.end, item}); }

    void erase(Range range, const T* item) {
        auto& entries = class_of(range);
        for (auto [at, end] = entries.equal_range(range.begin); at != end; ++at) {
            if (at->second.item != item) continue;
            entries.erase(at);
            return;
        }
    }

    SmallVector<T*, 4> overlapping(Range range) const {
        SmallVector<T*, 4> found;
        for (std::size_t size_class = 0; size_class < classes_.size(); ++size_class) {
            const auto& entries = classes_[size_class];
            if (entries.empty()) continue;
            const std::uint64_t longest = ~std::uint64_t{0} >> (60 - (4 * size_class));
            auto at = entries.lower_bound(range.begin - std::min(range.begin, longest));
            for (; at != entries.end() && at->first < range.end; ++at) {
                if (at->second.end > range.begin) found.push_back(at->second.item);
            }
        }
        return found;
    }

private:
    struct Entry {
        std::uint64_t end;
        T* item;
    };
    using Entries = std::multimap<std::uint64_t, Entry>;

    Entries& class_of(Range range) { return classes_[(std::bit_width(range.size() | 1) - 1) / 4]; }

    std::array<Entries, 16> classes_;
};

}  // namespace cleat::model
