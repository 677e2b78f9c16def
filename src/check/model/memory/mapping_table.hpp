#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "check/model/memory/range_index.hpp"
#include "check/model/order/order.hpp"

namespace cleat::model {

struct Mapping : Counted<Mapping> {
    std::uint64_t object = 0;  ///< Its serial number.
    Range claimed;  ///< What commands must leave alone: all of a memory object, or this part of SVM.
    Region region;
    Region view;  ///< The same bytes in the host's memory.
    bool writable = false;
    std::uint64_t times = 1;  ///< Equal maps from one site share the record.
    Position map;
    Position unmap;  ///< Empty while the mapping is open.
};

/// The mappings of one storage: those that are open, and the latest whose unmap may not have run.
class MappingTable {
public:
    using Accepts = std::function<bool(const Mapping&)>;

    bool empty() const { return !state_ || (state_->open.empty() && state_->ended.empty()); }
    std::size_t open_count() const { return state_ ? state_->open.size() : 0; }
    std::vector<const Mapping*> open_of(std::uint64_t object) const;

    // These give the first mapping that `accepts`. Without `also_read_only` they look at writable ones alone.
    const Mapping* find_claiming(Range bytes, bool also_read_only, const Accepts& accepts) const;
    const Mapping* find_overlapping(Range bytes, bool also_read_only, const Accepts& accepts) const;

    /// Gives the record, which is an earlier one's if that is equal.
    const Mapping& add(const Ref<Mapping>& mapping);
    /// Gives the mapping that the command ends, unless an equal one stays open.
    const Mapping* end(std::uint64_t object, std::uint64_t view, const Position& unmap);
    void forget_settled();
    void forget_open_of(std::uint64_t object);

private:
    using Index = RangeIndex<const Mapping>;
    struct Open {
        Ref<Mapping> mapping;
        Index::Entry by_claim;
        Index::Entry by_region;
    };
    using ByView = std::multimap<std::pair<std::uint64_t, std::uint64_t>, Open>;
    struct State {
        ByView open;                    ///< By object and view.
        std::array<Index, 2> by_claim;  ///< Read-only, and writable.
        std::array<Index, 2> by_region;
        std::deque<Ref<Mapping>> ended;
    };

    const Mapping* find(const std::array<Index, 2>& open, Range bytes, bool also_read_only,
                        const Accepts& accepts) const;
    ByView::iterator erase(ByView::iterator open);

    std::unique_ptr<State> state_;  ///< Most memory is never mapped.
};

}  // namespace cleat::model
