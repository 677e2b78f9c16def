#pragma once

#include "pace.hpp"

namespace cleat::detail::scheduling {

/// Learns how much throughput the other devices lose while a CPU device takes the cores that feed them.
class interference {
public:
    /// Takes note that one of the other devices has ended a piece.
    void observe(std::size_t elements, bool cpu_is_busy, seconds now) {
        if (cpu_is_busy == cpu_was_busy_) (cpu_is_busy ? beside_cpu_ : alone_).add(elements, now - last_);
        cpu_was_busy_ = cpu_is_busy;
        last_ = now;
    }

    /// Elements in a second, or 0 until there is evidence.
    double loss() const {
        return alone_.known() && beside_cpu_.known() ? alone_.rate() - beside_cpu_.rate() : 0;
    }

private:
    struct throughput {
        double elements = 0;
        seconds time = 0;
        std::size_t samples = 0;

        void add(std::size_t count, seconds taken) {
            // The first also has the time before the batch began.
            if (samples++ == 0) return;
            constexpr double memory = 0.97;
            elements = memory * elements + static_cast<double>(count);
            time = memory * time + taken;
        }
        bool known() const { return samples >= 8 && time > 0; }
        double rate() const { return elements / time; }
    };

    throughput alone_, beside_cpu_;
    bool cpu_was_busy_ = false;
    seconds last_ = 0;
};

}  // namespace cleat::detail::scheduling
