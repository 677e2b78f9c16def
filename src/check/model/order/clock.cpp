#include "check/model/order/clock.hpp"

#include <algorithm>

namespace cleat::model {

const Chain::UserEventWait* first_unset_user_event(Chain& chain) {
    while (!chain.user_events.empty()) {
        const Chain::UserEventWait& first = chain.user_events.front();
        if (first.user_event->state == UserEventState::State::unset) return &first;
        if (first.user_event->state == UserEventState::State::cancelled) {
            chain.aborted_from = std::min(chain.aborted_from, first.command.seq);
        }
        chain.user_events.pop_front();
    }
    return nullptr;
}

bool is_aborted(const Point& point) {
    first_unset_user_event(*point.chain);
    return point.chain->aborted_from <= point.command.seq;
}

Clock::Clock(const Point& point, Tree left, Tree right)
    : size_{1 + (left ? left->size_ : 0) + (right ? right->size_ : 0)},
      point_{point},
      left_{std::move(left)},
      right_{std::move(right)} {
    assert(!left_ || (left_->rank() < rank() && left_->priority() <= priority()));
    assert(!right_ || (right_->rank() > rank() && right_->priority() <= priority()));
}

bool Clock::has_aborted() const {
    if (aborted_ || cancellations_seen_ == UserEventState::cancellations) return aborted_;
    aborted_ = is_aborted(point_) || (left_ && left_->has_aborted()) || (right_ && right_->has_aborted());
    // A cancellation behind an unset user event counts only once that is set.
    if (!find_before(Stage::unblocked, [](const Point&) { return true; }))
        cancellations_seen_ = UserEventState::cancellations;
    return aborted_;
}

Clock::Tree Clock::rebuilt(const Point& point, Tree left, Tree right) const {
    if (point.command.seq == point_.command.seq && left == left_ && right == right_) return this;
    return make<Clock>(point, std::move(left), std::move(right));
}

Clock::Halves Clock::split(const Tree& tree, std::uint64_t rank) {
    if (!tree) return {};
    if (tree->rank() == rank) return {tree->left_, &tree->point_, tree->right_};
    const bool goes_left = rank < tree->rank();
    Halves halves = split(goes_left ? tree->left_ : tree->right_, rank);
    if (goes_left) {
        halves.right = tree->rebuilt(tree->point_, std::move(halves.right), tree->right_);
    } else {
        halves.left = tree->rebuilt(tree->point_, tree->left_, std::move(halves.left));
    }
    return halves;
}

Clock::Tree Clock::concatenate(const Tree& left, const Tree& right) {
    if (!left || !right) return left ? left : right;
    if (left->priority() >= right->priority())
        return left->rebuilt(left->point_, left->left_, concatenate(left->right_, right));
    return right->rebuilt(right->point_, concatenate(left, right->left_), right->right_);
}

// Of two equal subtrees it keeps b's, so that clocks which are joined again and again come to share theirs.
Clock::Tree Clock::unite(const Tree& a, const Tree& b) {
    if (!a || a == b) return b;
    if (!b) return a;
    const bool b_leads = b->priority() >= a->priority();
    const Clock& root = b_leads ? *b : *a;
    const auto [left, twin, right] = split(b_leads ? a : b, root.rank());
    const Point& later = twin && twin->command.seq > root.point_.command.seq ? *twin : root.point_;
    if (b_leads) return root.rebuilt(later, unite(left, root.left_), unite(right, root.right_));
    return root.rebuilt(later, unite(root.left_, left), unite(root.right_, right));
}

Clock::Tree Clock::pruned(const Tree& tree) {
    if (!tree || tree->all_reached(Stage::synchronized)) return nullptr;
    Tree left = pruned(tree->left_);
    Tree right = pruned(tree->right_);
    if (tree->point_.synchronized()) return concatenate(left, right);
    return tree->rebuilt(tree->point_, std::move(left), std::move(right));
}

Clock::Tree Clock::join(const Tree& a, const Tree& b) {
    const Tree joined = unite(a, b);
    // The larger the clock, the more seldom, so that this costs a few steps on average.
    constexpr std::uint64_t steps = 4;
    static constinit std::uint64_t joins = 0;
    const bool prunes = joined && (joined->size_ <= steps || mix({++joins}) % joined->size_ < steps);
    return prunes ? pruned(joined) : joined;
}

Clock::Tree Clock::with(const Tree& clock, const Point& point) {
    if (point.synchronized()) return join(clock, nullptr);
    // Two queues that take turns come here for every command.
    if (clock && clock->size_ == 1 && clock->point_.chain == point.chain) {
        if (point.command.seq <= clock->point_.command.seq) return clock;
        return make<Clock>(point, nullptr, nullptr);
    }
    return join(make<Clock>(point, nullptr, nullptr), clock);
}

Clock::Tree Clock::without(const Tree& clock, const Chain& chain) {
    if (!clock || clock->latest_in(chain) == 0) return clock;
    if (clock->size_ == 1) return nullptr;
    const Halves halves = split(clock, chain.rank);
    return concatenate(halves.left, halves.right);
}

}  // namespace cleat::model
