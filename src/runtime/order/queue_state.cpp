#include "engine.hpp"

namespace cleat::detail {

bool queue_state::is_consistent() const {
    return completed_ <= flushed_ && flushed_ <= submitted_ && submitted_ <= issued_ &&
           marked() <= submitted_ && unmarked_.bytes <= pending_bytes_;
}

void queue_state::count_held(sequence number) {
    assert(number > submitted_ && number <= issued_ + 1);
    ++issued_;
    if (wanted_ >= number) ++wanted_;
}

cl_int queue_state::flush() {
    if (flushed_ == submitted_) return CL_SUCCESS;
    const cl_int status = clFlush(native.get());
    if (status == CL_SUCCESS) flushed_ = submitted_;
    return status;
}

void queue_state::mark_tail(engine& owner, site where) {
    if (marked() == submitted_) return;
    cl_event raw = nullptr;
    check(clEnqueueMarkerWithWaitList(native.get(), 0, nullptr, &raw), "clEnqueueMarkerWithWaitList", where);
    auto marker = owner.new_event(at(submitted_), where);
    marker->driver_event = adopt(raw);
    // The marker shares its number with a command that may have been flushed without it.
    flushed_ = std::min(flushed_, submitted_ - 1);
    add_checkpoint(std::move(marker));
}

bool queue_state::try_mark_tail(engine& owner) {
    try {
        mark_tail(owner, {});
        return true;
    } catch (const error&) {
        return false;
    }
}

void queue_state::add_checkpoint(std::shared_ptr<command_event> event, std::vector<point> producers) {
    assert(event->at.number == submitted_ && marked() < submitted_);
    for (const auto& batched : unmarked_.batched_events) batched->stand_in = event;
    checkpoints_.push_back({std::move(event), std::exchange(unmarked_, {}), std::move(producers)});
    assert(is_consistent());
}

const checkpoint* queue_state::checkpoint_covering(sequence number) const {
    const auto found = std::partition_point(checkpoints_.begin(), checkpoints_.end(),
                                            [&](const checkpoint& one) { return one.number() < number; });
    return found == checkpoints_.end() ? nullptr : &*found;
}

std::deque<checkpoint>::iterator queue_state::first_unconfirmed() {
    return std::partition_point(checkpoints_.begin(), checkpoints_.end(),
                                [](const checkpoint& one) { return one.confirmed; });
}

checkpoint queue_state::take_first_checkpoint() {
    checkpoint first = std::move(checkpoints_.front());
    checkpoints_.pop_front();
    pending_bytes_ -= first.kept.bytes;
    return first;
}

keep_alive queue_state::count_completed(sequence number) {
    assert(checkpoints_.empty() || checkpoints_.front().number() > number);
    completed_ = std::max(completed_, number);
    flushed_ = std::max(flushed_, completed_);
    const bool is_idle = completed_ == submitted_;
    std::erase_if(followed_, [&](const point& other) { return is_idle || has_ended(other); });
    keep_alive ended = is_idle ? std::exchange(unmarked_, {}) : keep_alive{};
    pending_bytes_ -= ended.bytes;
    assert(is_consistent());
    return ended;
}

void queue_state::keep_bytes(std::size_t bytes) {
    pending_bytes_ += bytes;
    unmarked_.bytes += bytes;
}

void queue_state::note_followed(const point& other) {
    assert(!is_held(other));
    keep_latest(followed_, other);
}

}  // namespace cleat::detail
