#include "ledger.hpp"

#include <algorithm>
#include <utility>

namespace cleat::detail::scheduling {

void ledger::add(std::size_t count) {
    if (count > 0) wait({added_, added_ + count});
    added_ += count;
}

void ledger::wait(interval elements) {
    if (const auto next = waiting_.find(elements.end); next != waiting_.end()) {
        elements.end = next->second;
        waiting_.erase(next);
    }
    const auto later = waiting_.lower_bound(elements.begin);
    if (later != waiting_.begin() && std::prev(later)->second == elements.begin) {
        std::prev(later)->second = elements.end;
    } else {
        waiting_.emplace(elements.begin, elements.end);
    }
}

interval ledger::first_waiting(std::size_t size) const {
    const auto [begin, end] = *waiting_.begin();
    return {begin, begin + std::min(size, end - begin)};
}

void ledger::start(interval piece) {
    const auto around = std::prev(waiting_.upper_bound(piece.begin));
    const std::size_t end = std::exchange(around->second, piece.begin);
    if (around->first == piece.begin) waiting_.erase(around);
    if (piece.end < end) waiting_.emplace(piece.end, end);
    pieces_.emplace(piece.begin, piece_state{piece.end, 1});
    started_ += piece.size();
    ++running_;
}

std::size_t ledger::attempts(interval piece) const {
    const auto found = pieces_.find(piece.begin);
    return found == pieces_.end() ? 0 : found->second.attempts;
}

bool ledger::finish(interval piece) {
    if (attempts(piece) == 0) return false;
    pieces_.at(piece.begin).attempts = 0;
    --running_;
    if (!in_order_) arrivals_.push_back(piece);
    return true;
}

void ledger::give_back(interval piece) {
    if (attempts(piece) == 0 || --pieces_.at(piece.begin).attempts > 0) return;
    pieces_.erase(piece.begin);
    started_ -= piece.size();
    --running_;
    wait(piece);
}

std::optional<interval> ledger::deliverable() const {
    if (!in_order_) return arrivals_.empty() ? std::nullopt : std::optional{arrivals_.front()};
    const auto next = pieces_.find(delivered_);
    if (next == pieces_.end() || next->second.attempts > 0) return std::nullopt;
    return interval{delivered_, next->second.end};
}

void ledger::deliver(interval piece) {
    if (!in_order_) arrivals_.pop_front();
    pieces_.erase(piece.begin);
    delivered_ += piece.size();
}

std::vector<interval> ledger::undone() const {
    std::map<std::size_t, std::size_t> parts = waiting_;
    for (const auto& [begin, state] : pieces_) parts.emplace(begin, state.end);
    if (total_ != added_) parts.emplace(added_, total_.value_or(SIZE_MAX));

    std::vector<interval> joined;
    for (const auto& [begin, end] : parts) {
        if (!joined.empty() && joined.back().end == begin) {
            joined.back().end = end;
        } else {
            joined.push_back({begin, end});
        }
    }
    return joined;
}

std::string list_intervals(const std::vector<interval>& intervals) {
    std::string text;
    for (const interval& each : intervals) {
        text += (text.empty() ? "" : ", ") + std::to_string(each.begin);
        if (each.end == SIZE_MAX) {
            text += " onwards";
        } else if (each.size() > 1) {
            text += " to " + std::to_string(each.end - 1);
        }
    }
    return text;
}

}  // namespace cleat::detail::scheduling
