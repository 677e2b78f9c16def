#pragma once

#include <map>

#include "check/model/order/order.hpp"

namespace cleat::model {

/// Items that belong to pending commands, filed so that a wait quickly finds those that it covers.
template <class T>
class Pending {
    struct Key {
        std::uint32_t queue;
        std::uint64_t chain;  ///< Its rank.
        Seq seq;
        auto operator<=>(const Key&) const = default;
    };
    using Items = std::multimap<Key, T>;

public:
    using Entry = typename Items::iterator;

    Entry add(const Point& command, T item) {
        return items_.emplace(Key{command.chain->queue().number, command.chain->rank, command.command.seq},
                              std::move(item));
    }
    /// For an item that no wait covers. These come first.
    Entry add_unbound(T item) { return items_.emplace(Key{}, std::move(item)); }
    void erase(Entry entry) { items_.erase(entry); }

    bool empty() const { return items_.empty(); }
    Entry begin() { return items_.begin(); }
    Entry end() { return items_.end(); }

    /// Visits the entries of `position` and its predecessors, which are about to reach the stage. It may
    /// leave out
    /// those that already have. A visit may erase its own entry.
    template <class Visit>
    void for_each_covered(const Position& position, Stage stage, Visit visit) {
        if (items_.empty()) return;
        position.for_each_before(stage, [&](const Point& point) {
            const std::uint32_t queue = point.chain->queue().number;
            if (queue == 0) return;
            const std::uint64_t only = point.chain->owner ? point.chain->rank : 0;
            auto at = items_.lower_bound({queue, only, 0});
            while (at != items_.end() && at->first.queue == queue && (only == 0 || at->first.chain == only)) {
                if (at->first.seq <= point.command.seq) {
                    visit(at++);
                } else {
                    at = items_.upper_bound({queue, at->first.chain, std::numeric_limits<Seq>::max()});
                }
            }
        });
    }

private:
    Items items_;
};

}  // namespace cleat::model
