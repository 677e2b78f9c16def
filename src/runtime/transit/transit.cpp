#include "transit.hpp"

#include "outlook.hpp"
#include "runtime/events/scope_state.hpp"
#include "transit_lock.hpp"

namespace cleat::detail {
namespace {

// Enough to keep devices fed while the giver sleeps, and few enough that the engine's searches stay short.
constexpr std::size_t most_unfinished_moves = 32;

}  // namespace

queue_view transit::lane(direction way, const memory_state& memory, site where, const queue_state* giver) {
    assert(transit_lock::is_held());
    engine_.require_open(where);
    auto& [native, all] = lanes_[static_cast<std::size_t>(way)];
    const std::pair<const void*, const void*> purpose{memory.own_track.get(), giver};
    std::shared_ptr<queue_lease> spare;
    {
        const engine_lock lock{engine_};
        const auto is_free = [](const known_lane& one) { return !one.lease->queue->has_held(); };
        // A gate may have called for many more than are needed now.
        if (all.size() > most_unfinished_moves && is_free(all.back())) {
            spare = std::move(all.back().lease);
            all.pop_back();
        }
        auto found = all.end();
        // The reads of a loop then share a lane, and its watcher, whichever arrays they are of.
        if (way == direction::down && !giver) {
            std::vector<point> writers;
            memory.allocation->find_held(*memory.own_track, mode::read, nullptr, writers);
            found = std::ranges::find_if(all, [&](const known_lane& one) {
                return engine_.held.wait_only_for(*one.lease->queue, writers);
            });
        }
        // A move waits for all that an earlier one of the same purpose does.
        if (found == all.end()) found = std::ranges::find(all, purpose, &known_lane::purpose);
        if (found == all.end()) found = std::ranges::find_if(all, is_free);
        if (found != all.end()) {
            found->purpose = purpose;
            return {found->lease};
        }
    }
    if (!native) native = create_queue(engine_.native.get(), engine_.target, false, where);
    auto added = std::make_shared<queue_state>(retain(native.get()), queue_options{}, device{}, false);
    all.push_back({lease_queue(engine_.shared_from_this(), std::move(added)), purpose});
    return {all.back().lease};
}

void transit::flush() {
    const engine_lock lock{engine_};
    for (const lanes& one_way : lanes_) {
        for (const known_lane& one : one_way.all) one.lease->queue->flush();
    }
}

void transit::note(const event& move, std::size_t bytes) {
    std::vector<event_ptr> ended;
    const std::lock_guard lock{mutex_};
    if (engine_.is_closed()) return;
    unfinished_.push_back({state_of(move), bytes});
    bytes_ += bytes;
    forget_ended(ended);
}

void transit::forget_ended(std::vector<event_ptr>& ended) {
    std::erase_if(unfinished_, [&](const unfinished& one) {
        if (!one.move->ended()) return false;
        bytes_ -= one.bytes;
        ended.push_back(one.move);
        return true;
    });
    is_far_behind_ = has_too_many();
}

bool transit::has_too_many() const {
    // Two are let off, so that large moves still overlap each other.
    return unfinished_.size() > most_unfinished_moves ||
           (unfinished_.size() > 2 && bytes_ > engine_.traits.backlog_bytes / 4);
}

bool transit::catch_up(bool in_any_case) {
    for (bool has_slept = false;; has_slept = true) {
        std::vector<event_ptr> ended;
        std::unique_lock lock{mutex_};
        forget_ended(ended);
        if (unfinished_.empty() || (!is_far_behind_ && (has_slept || !in_any_case))) return has_slept;
        const event_ptr oldest = unfinished_.front().move;
        const event_ptr middle = unfinished_[unfinished_.size() / 2].move;
        lock.unlock();

        if (!ends_unaided({oldest})) return has_slept;
        // That spares a wake-up for each move.
        if (ends_unaided({middle})) middle->wait(std::nullopt, {});
        oldest->wait(std::nullopt, {});
    }
}

void transit::finish() {
    std::unique_lock lock{mutex_};
    const std::deque<unfinished> moves = unfinished_;
    lock.unlock();
    for (const unfinished& one : moves) {
        try {
            if (ends_unaided({one.move}, host_steps::end)) one.move->wait(std::nullopt, {});
        } catch (const error&) {
            return;  // A host step has come to wait for this thread. The context's end cancels the move.
        }
    }
}

void transit::close() {
    lanes_ = {};
    std::deque<unfinished> moves;
    const std::lock_guard lock{mutex_};
    moves.swap(unfinished_);
    bytes_ = 0;
}

event issue_move(const queue_view& lane, command what) {
    const scope_state::entry outside{nullptr};
    return lane.issue(std::move(what));
}

void pace(const queue_view& queue) {
    if (transit_lock::is_held()) return;
    engine& core = queue.core();
    queue_state& state = *queue.lease->queue;
    engine_lock lock{core};
    core.completions.bound_backlog(lock, state);
    const bool holds_too_many = state.issued() - state.submitted() > state.options.backlog;
    lock.unlock();
    transit& moves = core.device_memory.moves();
    if (holds_too_many || moves.is_far_behind()) moves.catch_up(holds_too_many);
}

}  // namespace cleat::detail
