#pragma once

#include "speed_estimate.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace cleat::detail::scheduling {

/// How many of the host's cores a device takes.
enum class cores : std::uint8_t { none, half, all };

template <class T>
class by_cores {
public:
    T& operator[](cores taken) { return values_[static_cast<std::size_t>(taken)]; }
    const T& operator[](cores taken) const { return values_[static_cast<std::size_t>(taken)]; }

private:
    std::array<T, 3> values_{};
};

/// Learns the throughput of the other devices while a CPU device takes the cores that feed them.
class interference {
public:
    /// Takes note that one of the other devices has ended a piece.
    void observe(std::size_t elements, cores taken, seconds now) {
        if (taken == taken_before_) beside_[taken].add(elements, now - last_);
        taken_before_ = taken;
        last_ = now;
    }

    bool knows(cores taken) const { return beside_[taken].known(); }
    /// Elements in a second, once that is known.
    double rate(cores taken) const { return beside_[taken].elements / beside_[taken].time; }
    /// The same unit, or 0 until there is evidence.
    double loss(cores taken) const {
        return knows(cores::none) && knows(taken) ? rate(cores::none) - rate(taken) : 0;
    }

    /// The least time that evidence takes.
    static constexpr seconds glance = 0.04;

private:
    struct throughput {
        double elements = 0;
        seconds time = 0, whole_time = 0;
        std::size_t samples = 0;

        void add(std::size_t count, seconds taken) {
            // The first also has the time before the batch began.
            if (samples++ == 0) return;
            // Short pieces come in bursts, so it takes more of them to show a change.
            const double memory = std::max(0.97, 1 - taken / (4 * glance));
            elements = memory * elements + static_cast<double>(count);
            time = memory * time + taken;
            whole_time += taken;
        }
        bool known() const { return samples > 4 && whole_time >= glance; }
    };

    by_cores<throughput> beside_;
    cores taken_before_ = cores::none;
    seconds last_ = 0;
};

}  // namespace cleat::detail::scheduling
