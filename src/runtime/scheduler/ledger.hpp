#pragma once

#include <cleat/scheduler_batch.hpp>

#include <deque>
#include <map>

namespace cleat::detail::scheduling {

/// Keeps each element of a batch in exactly one state: waiting, started, finished or delivered.
class ledger {
public:
    ledger(std::optional<std::size_t> total, bool in_order) : total_(total), in_order_(in_order) {}

    /// Makes the next `count` elements wait.
    void add(std::size_t count);
    /// Says that no more will be added.
    void close() { total_ = added_; }

    /// Up to `size` of the first waiting elements.
    interval first_waiting(std::size_t size) const;
    /// Starts these, which must be waiting.
    void start(interval piece);
    /// Starts a second attempt at a piece.
    void repeat(interval piece) { ++pieces_.at(piece.begin).attempts; }
    /// Ends an attempt in success, and returns whether it was the first to.
    bool finish(interval piece);
    /// Ends an attempt without a result. The piece waits again unless another attempt remains.
    void give_back(interval piece);

    /// The next piece to deliver. It stays that until deliver(), and counts as in flight.
    std::optional<interval> deliverable() const;
    void deliver(interval piece);

    /// The attempts under way at a piece, or 0 if it has finished.
    std::size_t attempts(interval piece) const;
    /// Elements that have been added and have yet to start.
    std::size_t waiting() const { return added_ - started_; }
    /// Pieces that have started and not finished.
    std::size_t running() const { return running_; }
    /// Pieces that have started and not been delivered.
    std::size_t in_flight() const { return pieces_.size(); }
    std::size_t added() const { return added_; }
    std::size_t delivered() const { return delivered_; }
    std::optional<std::size_t> total() const { return total_; }
    /// Elements that have yet to start, including those to be added. Huge if the total is unknown.
    std::size_t unstarted() const { return total_.value_or(SIZE_MAX) - started_; }
    std::vector<interval> undone() const;

private:
    struct piece_state {
        std::size_t end;
        /// 0 once it has finished.
        std::size_t attempts;
    };

    void wait(interval elements);

    std::optional<std::size_t> total_;
    const bool in_order_;
    /// From begin to end.
    std::map<std::size_t, std::size_t> waiting_;
    std::map<std::size_t, piece_state> pieces_;
    /// Not kept when delivery is in order.
    std::deque<interval> arrivals_;
    std::size_t added_ = 0, started_ = 0, delivered_ = 0, running_ = 0;
};

/// "3, 7 to 9, 12 onwards"
std::string list_intervals(const std::vector<interval>& intervals);

}  // namespace cleat::detail::scheduling
