#include "check/model/order/order.hpp"

#include <algorithm>

namespace cleat::model {
namespace {

void add_user_event(Chain& chain, const Ref<UserEventState>& user_event, Mark command) {
    first_unset_user_event(chain);
    if (chain.user_events.empty() || chain.user_events.back().user_event != user_event)
        chain.user_events.push_back({user_event, command});
}

/// Without the points of the queue whose chain is `without`.
Ref<const Clock> with_prerequisites(Ref<const Clock> clock, const Prerequisites& prerequisites,
                                    const Chain* without) {
    for (const Position& command : prerequisites.commands) {
        if (const auto earlier = without ? Clock::without(command.after, *without) : command.after)
            clock = Clock::join(clock, earlier);
        if (command && command.at.chain != without) clock = Clock::with(clock, command.at);
    }
    return clock;
}

bool chain_seen_complete(const Ref<Chain>& chain) { return Point{chain, {chain->last}}.seen_complete(); }

}  // namespace

bool Position::follows(const Point& earlier) const {
    if (!at) return false;
    const Seq seq = earlier.command.seq;
    const Chain* queue = &earlier.chain->queue();
    if ((at.chain == earlier.chain || at.chain == queue) && seq <= at.command.seq) return true;
    return after && (seq <= after->latest_in(*earlier.chain) ||
                     (queue != earlier.chain && seq <= after->latest_in(*queue)));
}

void Position::follow(const Position& earlier) {
    if (earlier.after) after = Clock::join(after, earlier.after);
    if (earlier) after = Clock::with(after, earlier.at);
}

Blockage Position::blockage() const {
    const Point* point = first_before(Stage::unblocked);
    if (!point) return {};
    const Chain::UserEventWait& wait = *first_unset_user_event(*point->chain);
    return {wait.user_event, {point->chain, wait.command}};
}

void Position::synchronize(ThreadId by) const {
    for_each_before(Stage::synchronized, [&](const Point& point) {
        Chain& chain = *point.chain;
        assert(point.command.seq <= chain.last);
        if (point.command.seq <= chain.synchronized) return;
        chain.synchronized = point.command.seq;
        chain.synchronized_by = by;
    });
}

void Position::see_complete() const {
    for_each_before(Stage::seen_complete, [](const Point& point) {
        point.chain->polled = std::max(point.chain->polled, point.command.seq);
    });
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

Position QueueOrder::preview(const Prerequisites& prerequisites) const {
    Position position{{make<Chain>(), {1}}, nullptr};
    position.at.chain->last = position.at.chain->flushed = 1;
    position.follow(prerequisites.all_earlier ? tail() : front());
    for (const Position& command : prerequisites.commands) position.follow(command);
    for (const Ref<UserEventState>& user_event : prerequisites.user_events)
        add_user_event(*position.at.chain, user_event, position.at.command);
    return position;
}

void QueueOrder::add_edges(const Prerequisites& prerequisites, Position& position) {
    outside_ = with_prerequisites(std::move(outside_), prerequisites, chain_.get());
    position.after = outside_;

    if (!in_order_ && !prerequisites.all_earlier) {
        position.after = with_prerequisites(after_barrier_, prerequisites, nullptr);
        position.at.chain = chain_after(position.after.get());
        position.at.chain->last = last_.seq;
    }
    for (const Ref<UserEventState>& user_event : prerequisites.user_events) {
        add_user_event(*chain_, user_event, last_);
        if (position.at.chain != chain_) add_user_event(*position.at.chain, user_event, last_);
    }
    if (!in_order_ && prerequisites.holds_later) {
        barrier_ = position;
        after_barrier_ = Clock::with(barrier_.after, barrier_.at);
    }
}

Ref<Chain> QueueOrder::chain_after(const Clock* clock) {
    // Only a few are tried: a new chain is never wrong, just less compact.
    constexpr std::size_t most_tried = 64;
    const auto ends_own_chain = [&](const Point& point) {
        return point.chain->owner == chain_ && point.command.seq == point.chain->last;
    };
    std::size_t tried = 0;
    const auto stops = [&](const Point& point) { return ends_own_chain(point) || ++tried == most_tried; };
    const Point* found = clock ? clock->find_before(Stage::seen_complete, stops) : nullptr;
    if (found && ends_own_chain(*found)) return found->chain;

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
    after_barrier_ = Clock::with(barrier_.after, barrier_.at);
}

bool QueueOrder::idle() const {
    return tail().at.seen_complete() || (!in_order_ && std::ranges::all_of(chains_, chain_seen_complete));
}

}  // namespace cleat::model
