#include "check/model/order.hpp"

#include <algorithm>

namespace cleat::model {
namespace {

Seq latest_in(const Clock& clock, const Lane* lane) {
    const auto found = std::ranges::lower_bound(clock.points, lane->rank, {},
                                                [](const Point& point) { return point.lane->rank; });
    return found != clock.points.end() && found->lane == lane ? found->command.seq : 0;
}

/// The clock that follows `base` and `commands`, less finished commands and those of the queue `without`.
Ref<const Clock> join(const Clock* base, std::span<const Position> commands, const Lane* without) {
    SmallVector<const Point*, 160> points;
    const auto include = [&](const Point& point) {
        if (&point.lane->queue() != without && !point.synchronized()) points.push_back(&point);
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
    const auto by_lane = [](const Point* a, const Point* b) { return a->lane->rank < b->lane->rank; };
    const auto merge = [&](const auto& first, const auto& second) {
        const decltype(points) runs{first, points.end()};
        const auto split = runs.begin() + (second - first);
        std::merge(runs.begin(), split, split, runs.end(), first, by_lane);
    };
    const auto middle = points.begin() + from_base;
    const auto unsorted = std::is_sorted_until(middle, points.end(), by_lane);
    std::sort(unsorted, points.end(), by_lane);
    merge(middle, unsorted);
    merge(points.begin(), middle);

    auto clock = make<Clock>();
    auto& latest = clock->points;
    latest.reserve(std::max<std::size_t>(from_base, points.size() - from_base));
    for (const Point* point : points) {
        if (latest.empty() || latest.back().lane != point->lane) {
            latest.push_back(*point);
        } else if (point->command.seq > latest.back().command.seq) {
            latest.back().command = point->command;
        }
    }
    return clock;
}

const Lane::GateWait* first_unset_gate(Lane& lane) {
    while (!lane.gates.empty()) {
        const Lane::GateWait& first = lane.gates.front();
        if (first.gate->state == Gate::State::unset) return &first;
        if (first.gate->state == Gate::State::cancelled) {
            lane.aborted_from = std::min(lane.aborted_from, first.command.seq);
        }
        lane.gates.pop_front();
    }
    return nullptr;
}

void add_gate(Lane& lane, const Ref<Gate>& gate, Mark command) {
    first_unset_gate(lane);
    if (lane.gates.empty() || lane.gates.back().gate != gate) lane.gates.push_back({gate, command});
}

bool chain_seen_complete(const Ref<Lane>& chain) { return Point{chain, {chain->last}}.seen_complete(); }

}  // namespace

bool Position::follows(const Point& earlier) const {
    if (!at) return false;
    const Seq seq = earlier.command.seq;
    const Lane* queue = &earlier.lane->queue();
    if ((at.lane == earlier.lane || at.lane == queue) && seq <= at.command.seq) return true;
    return after && (seq <= latest_in(*after, earlier.lane.get()) || seq <= latest_in(*after, queue));
}

Blockage Position::blockage() const {
    Blockage found;
    for_each_point([&](const Point& point) {
        if (found) return;
        const Lane::GateWait* wait = first_unset_gate(*point.lane);
        if (wait && wait->command.seq <= point.command.seq) found = {wait->gate, {point.lane, wait->command}};
    });
    return found;
}

bool Position::blocked() const {
    bool found = false;
    for_each_point([&](const Point& point) {
        const Lane::GateWait* wait =
            found || point.lane->gates.empty() ? nullptr : first_unset_gate(*point.lane);
        found = found || (wait && wait->command.seq <= point.command.seq);
    });
    return found;
}

bool Position::aborted() const {
    bool found = false;
    for_each_point([&](const Point& point) {
        first_unset_gate(*point.lane);
        found = found || point.lane->aborted_from <= point.command.seq;
    });
    return found;
}

const Point* Position::unflushed() const {
    const Point* found = nullptr;
    for_each_point([&](const Point& point) {
        if (!found && point.command.seq > point.lane->queue().flushed && !point.synchronized())
            found = &point;
    });
    return found;
}

void Position::synchronize(ThreadId by) const {
    for_each_point([&](const Point& point) {
        Lane& lane = *point.lane;
        if (point.command.seq <= lane.synchronized) return;
        lane.synchronized = point.command.seq;
        lane.synchronized_by = by;
    });
}

void Position::see_complete() const {
    for_each_point(
        [](const Point& point) { point.lane->polled = std::max(point.lane->polled, point.command.seq); });
}

Position position_of(const Ref<Gate>& gate) {
    auto lane = make<Lane>();
    const Mark mark{1, gate->created};
    lane->last = lane->flushed = mark.seq;
    lane->gates.push_back({gate, mark});
    return {{lane, mark}, nullptr};
}

QueueOrder::QueueOrder(std::uint32_t number, bool in_order) : lane_{make<Lane>()}, in_order_{in_order} {
    lane_->number = number;
}

void QueueOrder::add(SiteId site, NameId kernel, const Prerequisites& prerequisites, Position& position) {
    last_ = {++lane_->last, site, kernel};
    position.at = {lane_, last_};
    position.after = outside_;
    const auto is_own = [&](const Position& command) { return command.at.lane == lane_; };
    if (!in_order_ || !std::ranges::all_of(prerequisites.commands, is_own) || !prerequisites.gates.empty())
        add_edges(prerequisites, position);
}

void QueueOrder::add_edges(const Prerequisites& prerequisites, Position& position) {
    const std::span<const Position> listed{prerequisites.commands.data(), prerequisites.commands.size()};
    // A gate too gives a new clock: commands of one lane that share a clock wait for the same gates.
    const bool has_list = !listed.empty() || !prerequisites.gates.empty();
    if (has_list) outside_ = join(outside_.get(), listed, lane_.get());
    position.after = outside_;

    if (!in_order_ && !prerequisites.all_earlier) {
        position.after = has_list ? join(after_barrier_.get(), listed, nullptr) : after_barrier_;
        position.at.lane = chain_after(position.after.get());
        position.at.lane->last = last_.seq;
    }
    for (const Ref<Gate>& gate : prerequisites.gates) {
        add_gate(*lane_, gate, last_);
        if (position.at.lane != lane_) add_gate(*position.at.lane, gate, last_);
    }
    if (!in_order_ && prerequisites.holds_later) {
        barrier_ = position;
        after_barrier_ = join(nullptr, {&barrier_, 1}, nullptr);
    }
}

Ref<Lane> QueueOrder::chain_after(const Clock* clock) {
    // Only a few are tried: a new chain is never wrong, just less compact.
    constexpr std::size_t most_tried = 64;
    for (std::size_t i = 0; clock && i < std::min(clock->points.size(), most_tried); ++i) {
        const Point& point = clock->points[i];
        const bool is_end_of_own_chain = point.lane->owner == lane_ && point.command.seq == point.lane->last;
        if (is_end_of_own_chain && !point.seen_complete()) return point.lane;
    }
    if (chains_.size() >= prune_chains_at_) {
        std::erase_if(chains_, chain_seen_complete);
        prune_chains_at_ = (2 * chains_.size()) + 16;
    }
    chains_.push_back(make<Lane>());
    chains_.back()->owner = lane_;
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
