#pragma once

#include <cstddef>
#include <limits>

namespace cleat::detail::scheduling {

/// A span of time, or a moment on any steady clock.
using seconds = double;

/// Learns how fast one device is from the moments at which it is given work and ends it.
///
/// Its pieces overlap, so the time of one says little. What counts is the elements that end in a stretch
/// of being busy, and recent stretches count most.
class speed_estimate {
public:
    void begin(std::size_t elements, seconds now);
    void succeed(std::size_t elements, seconds begun, seconds now);
    /// Ends work that tells nothing of the speed.
    void abandon(std::size_t elements, seconds now);

    /// Lets the next sample replace the earlier ones.
    void start_afresh() { starts_afresh_ = true; }

    std::size_t samples() const { return samples_; }
    bool idle() const { return pending_ == 0; }
    seconds idle_time(seconds now) const { return idle() ? now - since_ : 0; }
    seconds busy_time(seconds now) const { return busy_ + stretch(now); }

    // The rest need a sample.

    /// Elements in a second. It falls while work is overdue.
    double rate(seconds now) const;
    /// The time until the pending work has ended.
    seconds backlog(seconds now) const;
    /// The time until that many more elements would have ended.
    seconds time_to_end(std::size_t elements, seconds now) const;
    /// The least time that any piece has taken, which bounds the fixed cost of one.
    seconds latency() const { return latency_; }
    seconds last_duration() const { return last_duration_; }
    std::size_t largest_piece() const { return largest_piece_; }

private:
    seconds stretch(seconds now) const { return idle() ? 0 : now - since_; }

    std::size_t pending_ = 0, samples_ = 0, largest_piece_ = 0;
    /// When it last ended a piece, or left idleness.
    seconds since_ = 0;
    seconds busy_ = 0, last_duration_ = 0;
    seconds latency_ = std::numeric_limits<seconds>::infinity();
    seconds recent_time_ = 0;
    double recent_elements_ = 0;
    bool starts_afresh_ = true;
};

}  // namespace cleat::detail::scheduling
