#include "speed_estimate.hpp"

#include <algorithm>
#include <cmath>

namespace cleat::detail::scheduling {

void speed_estimate::begin(std::size_t elements, seconds now) {
    // After a long rest, the old samples are no evidence.
    if (idle_time(now) > recent_time_ * 10) starts_afresh_ = true;
    if (idle()) since_ = now;
    pending_ += elements;
}

void speed_estimate::succeed(std::size_t elements, seconds begun, seconds now) {
    constexpr double memory = 0.75;
    constexpr seconds tick = 1e-9;

    const double kept = starts_afresh_ ? 0 : memory;
    recent_time_ = kept * recent_time_ + std::max(stretch(now), tick);
    recent_elements_ = kept * recent_elements_ + static_cast<double>(elements);
    // The first piece also pays for compilation that the driver had put off, so the second replaces it.
    starts_afresh_ = ++samples_ == 1;

    last_duration_ = now - begun;
    latency_ = std::min(latency_, last_duration_);
    largest_piece_ = std::max(largest_piece_, elements);
    abandon(elements, now);
}

void speed_estimate::abandon(std::size_t elements, seconds now) {
    busy_ += stretch(now);
    since_ = now;
    pending_ -= elements;
}

double speed_estimate::rate(seconds now) const {
    const double learnt = recent_elements_ / recent_time_;
    const auto pending = static_cast<double>(pending_);
    return stretch(now) * learnt > pending ? pending / stretch(now) : learnt;
}

seconds speed_estimate::backlog(seconds now) const {
    // Work that is overdue by some time is expected to take that long again.
    const seconds expected = static_cast<double>(pending_) * recent_time_ / recent_elements_;
    return std::abs(expected - stretch(now));
}

seconds speed_estimate::time_to_end(std::size_t elements, seconds now) const {
    return std::max(backlog(now) + static_cast<double>(elements) / rate(now), latency_);
}

}  // namespace cleat::detail::scheduling
