#pragma once

#include "check/model/order/chain.hpp"
#include "check/model/recycled.hpp"

namespace cleat::model {

/// How far a command has got. It never goes back from a stage.
enum class Stage : std::uint8_t { unblocked, flushed, seen_complete, synchronized };

/// Drops those that have been set.
const Chain::UserEventWait* first_unset_user_event(Chain& chain);
bool is_aborted(const Point& point);

inline bool has_reached(const Point& point, Stage stage) {
    switch (stage) {
        case Stage::unblocked: {
            const auto* wait =
                point.chain->user_events.empty() ? nullptr : first_unset_user_event(*point.chain);
            return !wait || wait->command.seq > point.command.seq;
        }
        case Stage::flushed: return point.command.seq <= point.chain->queue().flushed || point.synchronized();
        case Stage::seen_complete: return point.seen_complete();
        case Stage::synchronized: break;
    }
    return point.synchronized();
}

/// The latest predecessor in each other chain. Null is the empty clock.
///
/// A command's clock mostly differs from an earlier one's in a single point, however many it has. So a clock
/// is a treap by chain that never changes, and shares its subtrees. A subtree remembers the stages that all
/// its points have reached, and searches then pass it by.
class Clock final : public Counted<Clock>, public Recycled<Clock> {
public:
    using Tree = Ref<const Clock>;

    Clock(const Point& point, Tree left, Tree right);

    /// The later point of each chain. Drops synchronized points now and then.
    static Tree join(const Tree& a, const Tree& b);
    static Tree with(const Tree& clock, const Point& point);
    static Tree without(const Tree& clock, const Chain& chain);

    /// 0 if the chain has no point here.
    Seq latest_in(const Chain& chain) const {
        const Clock* node = this;
        while (node && node->point_.chain != &chain)
            node = (chain.rank < node->rank() ? node->left_ : node->right_).get();
        return node ? node->point_.command.seq : 0;
    }

    bool has_aborted() const;

    /// The first point, oldest chain first, that has not reached the stage and that `accepts`.
    template <class Accepts>
    const Point* find_before(Stage stage, const Accepts& accepts) const {
        if (all_reached(stage)) return nullptr;
        if (const Point* found = left_ ? left_->find_before(stage, accepts) : nullptr) return found;
        if (!has_reached(point_, stage) && accepts(point_)) return &point_;
        if (const Point* found = right_ ? right_->find_before(stage, accepts) : nullptr) return found;
        if ((!left_ || left_->all_reached(stage)) && (!right_ || right_->all_reached(stage)) &&
            has_reached(point_, stage)) {
            reached_ |= bit_of(stage);
        }
        return nullptr;
    }

private:
    struct Halves {
        Tree left;
        const Point* middle = nullptr;
        Tree right;
    };

    static unsigned bit_of(Stage stage) { return 1U << static_cast<unsigned>(stage); }
    bool all_reached(Stage stage) const { return (reached_ & bit_of(stage)) != 0; }
    std::uint64_t rank() const { return point_.chain->rank; }
    std::uint64_t priority() const { return mix({rank(), 0}); }

    Tree rebuilt(const Point& point, Tree left, Tree right) const;
    static Halves split(const Tree& tree, std::uint64_t rank);
    static Tree concatenate(const Tree& left, const Tree& right);
    static Tree unite(const Tree& a, const Tree& b);
    static Tree pruned(const Tree& tree);

    std::uint32_t size_;
    Point point_;
    Tree left_;
    Tree right_;
    mutable unsigned reached_ = 0;
    mutable bool aborted_ = false;
    mutable std::uint64_t cancellations_seen_ = 0;
};

}  // namespace cleat::model
