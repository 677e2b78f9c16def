#include "check/model/order/order.hpp"

#include <algorithm>

namespace cleat::model {
namespace {

Seq latest_in(const Clock& clock, const Chain* chain) {
    const auto found = std::ranges::lower_bound(clock.points, chain->rank, {},
                                                [](const Point& point) { return point.chain->rank; });
    return found != clock.points.end() && found->chain == chain ? found->command.seq : 0;
}

/// The clock that follows `base` and `commands`, less finished commands and those of the queue `without`.
Ref<const Clock> join(const Clock* base, std::span<const Position> commands, const Chain* without) {
    SmallVector<const Point*, 160> points;
    const auto include = [&](const Point& point) {
        if (&point.chain->queue() != without && !point.synchronized()) points.push_back(&point);
    };
    if (base) std::ranges::for_each(base->points, include);
    const auto from_base = static_cast<std::ptrdiff_t>(points.size());
    for (const Position& command : commands) {
        if (command.after) std::ranges::for_each(command.after->points, include);
    }
    for (const Position& command : commands) {
        if (command) include(command.at);
    }

    // Clocks are sorted already, and mostly there are two and one more point.
    const auto by_chain = [](const Point* a, const Point* b) { return a->chain->rank < b->chain->rank; };
    const auto merge = [&](const auto& first, const auto& second) {
        const decltype(points) runs{first, points.end()};
        const auto split = runs.begin() + (second - first);
        std::merge(runs.begin(), split, split, runs.end(), first, by_chain);
    };
    const auto middle = points.begin() + from_base;
    const auto unsorted = std::is_sorted_until(middle, points.end(), by_chain);
    std::sort(unsorted, points.end(), by_chain);
    merge(middle, unsorted);
    merge(points.begin(), middle);

    auto clock = make<Clock>();
    auto& latest = clock->points;
    latest.reserve(std::max<std::size_t>(from_base, points.size() - from_base));
    for (const Point* point : points) {
        if (latest.empty() || latest.back().chain != point->chain) {
            latest.push_back(*point);
        } else if (point->command.seq > latest.back().command.seq) {
            latest.back().command = point->command;
        }
    }
    return clock;
}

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

void add_user_event(Chain& chain, const Ref<UserEventState>& user_event, Mark command) {
    first_unset_user_event(chain);
    if (chain.user_events.empty() || chain.user_events.back().user_event != user_event)
        chain.user_events.push_back({user_event, command});
}

bool chain_seen_complete(const Ref<Chain>& chain) { return Point{chain, {chain->last}}.seen_complete(); }

}  // namespace

bool Position::follows(const Point& earlier) const {
    if (!at) return false;
    const Seq seq = earlier.command.seq;
    const Chain* queue = &earlier.chain->queue();
    if ((at.chain == earlier.chain || at.chain == queue) && seq <= at.command.seq) return true;
    return after && (seq <= latest_in(*after, earlier.chain.get()) || seq <= latest_in(*after, queue));
}

Blockage Position::blockage() const {
    Blockage found;
    for_each_point([&](const Point& point) {
        if (found) return;
        const Chain::UserEventWait* wait = first_unset_user_event(*point.chain);
        if (wait && wait->command.seq <= point.command.seq)
            found = {wait->user_event, {point.chain, wait->command}};
    });
    return found;
}

bool Position::blocked() const {
    bool found = false;
    for_each_point([&](const Point& point) {
        const Chain::UserEventWait* wait =
            found || point.chain->user_events.empty() ? nullptr : first_unset_user_event(*point.chain);
        found = found || (wait && wait->command.seq <= point.command.seq);
    });
    return found;
}

bool Position::aborted() const {
    bool found = false;
    for_each_point([&](const Point& point) {
        first_unset_user_event(*point.chain);
        found = found || point.chain->aborted_from <= point.command.seq;
    });
    return found;
}

const Point* Position::unflushed() const {
    const Point* found = nullptr;
    for_each_point([&](const Point& point) {
        if (!found && point.command.seq > point.chain->queue().flushed && !point.synchronized())
            found = &point;
    });
    return found;
}

void Position::synchronize(ThreadId by) const {
    for_each_point([&](const Point& point) {
        Chain& chain = *point.chain;
        if (point.command.seq <= chain.synchronized) return;
        chain.synchronized = point.command.seq;
        chain.synchronized_by = by;
    });
}

void Position::see_complete() const {
    for_each_point(
        [](const Point& point) { point.chain->polled = std::max(point.chain->polled, point.command.seq); });
}

Position position_of(const Ref<UserEventState>& user_event) {
    auto chain = make<Chain>();
    const Mark mark{1, user_event->created};
    chain->last = chain->flushed = mark.seq;
    chain->user_events.push_back({user_event, mark});
    return {{chain, mark}, nullptr};
}

QueueOrder::QueueOrder(std::uint32_t number, bool in_order) : chain_{make<Chain>()}, in_order_{in_order} {
    chain_->number = number;
}

void QueueOrder::add(SiteId site, NameId kernel, const Prerequisites& prerequisites, Position& position) {
    last_ = {++chain_->last, site, kernel};
    position.at = {chain_, last_};
    position.after = outside_;
    const auto is_own = [&](const Position& command) { return command.at.chain == chain_; };
    if (!in_order_ || !std::ranges::all_of(prerequisites.commands, is_own) ||
        !prerequisites.user_events.empty())
        add_edges(prerequisites, position);
}

void QueueOrder::add_edges(const Prerequisites& prerequisites, Position& position) {
    const std::span<const Position> listed{prerequisites.commands.data(), prerequisites.commands.size()};
    // A user event too gives a new clock: commands of one chain that share a clock wait for the same user
    // events.
    const bool has_list = !listed.empty() || !prerequisites.user_events.empty();
    if (has_list) outside_ = join(outside_.get(), listed, chain_.get());
    position.after = outside_;

    if (!in_order_ && !prerequisites.all_earlier) {
        position.after = has_list ? join(after_barrier_.get(), listed, nullptr) : after_barrier_;
        position.at.chain = chain_after(position.after.get());
        position.at.chain->last = last_.seq;
    }
    for (const Ref<UserEventState>& user_event : prerequisites.user_events) {
        add_user_event(*chain_, user_event, last_);
        if (position.at.chain != chain_) add_user_event(*position.at.chain, user_event, last_);
    }
    if (!in_order_ && prerequisites.holds_later) {
        barrier_ = position;
        after_barrier_ = join(nullptr, {&barrier_, 1}, nullptr);
    }
}

Ref<Chain> QueueOrder::chain_after(const Clock* clock) {
    // Only a few are tried: a new chain is never wrong, just less compact.
    constexpr std::size_t most_tried = 64;
    for (std::size_t i = 0; clock && i < std::min(clock->points.size(), most_tried); ++i) {
        const Point& point = clock->points[i];
        const bool is_end_of_own_chain =
            point.chain->owner == chain_ && point.command.seq == point.chain->last;
        if (is_end_of_own_chain && !point.seen_complete()) return point.chain;
    }
    if (chains_.size() >= prune_chains_at_) {
        std::erase_if(chains_, chain_seen_complete);
        prune_chains_at_ = (2 * chains_.size()) + 16;
    }
    chains_.push_back(make<Chain>());
    chains_.back()->owner = chain_;
    return chains_.back();
}

void QueueOrder::set_in_order(bool in_order) {
    in_order_ = in_order;
    barrier_ = tail();
    after_barrier_ = join(nullptr, {&barrier_, 1}, nullptr);
}

bool QueueOrder::idle() const {
    return tail().at.seen_complete() || (!in_order_ && std::ranges::all_of(chains_, chain_seen_complete));
}

}  // namespace cleat::model
