#pragma once

#include <array>
#include <bit>
#include <map>

#include "check/model/types.hpp"
#include "platform/region.hpp"

namespace cleat::model {

/// Finds the items whose ranges overlap a given one. Ranges are filed by size class, so that one
/// huge range doesn't widen the search among many small ones.
template <class T>
class RangeIndex {
    struct Item {
        std::uint64_t end;
        T* item;
    };
    using Entries = std::multimap<std::uint64_t, Item>;

public:
    using Entry = typename Entries::iterator;

    Entry insert(Range range, T* item) {
        ++size_;
        return class_of(range).emplace(range.begin, Item{range.end, item});
    }

    void erase(Entry entry) {
        assert(size_ > 0);
        --size_;
        class_of({entry->first, entry->second.end}).erase(entry);
    }

    bool empty() const { return size_ == 0; }

    /// The first item that overlaps the range and that `accepts`; else null.
    template <class Accepts>
    T* find(Range range, const Accepts& accepts) const {
        for (std::size_t size_class = 0; size_ > 0 && size_class < classes_.size(); ++size_class) {
            const auto& entries = classes_[size_class];
            if (entries.empty()) continue;
            const std::uint64_t longest = ~std::uint64_t{0} >> (60 - (4 * size_class));
            auto at = entries.lower_bound(range.begin - std::min(range.begin, longest));
            for (; at != entries.end() && at->first < range.end; ++at) {
                if (at->second.end > range.begin && accepts(*at->second.item)) return at->second.item;
            }
        }
        return nullptr;
    }

    bool overlaps(Range range) const {
        return find(range, [](const T&) { return true; }) != nullptr;
    }

    SmallVector<T*, 4> overlapping(Range range) const {
        SmallVector<T*, 4> found;
        find(range, [&](T& item) { return found.push_back(&item), false; });
        return found;
    }

private:
    Entries& class_of(Range range) { return classes_[(std::bit_width(range.size() | 1) - 1) / 4]; }

    std::array<Entries, 16> classes_;
    std::size_t size_ = 0;
};

}  // namespace cleat::model
