#pragma once

#include "queue_state.hpp"

namespace cleat::detail {

/// Keeps a kernel's launches over different grids from running at the same time, for a driver that cannot
/// have that (see quirks.hpp). Launches over one grid still overlap. The engine's lock guards it.
class launch_order {
public:
    /// What the driver tells launches apart by: their widest dimension, and whether they have an offset.
    static std::uint64_t grid_of(const range& items) {
        const auto& [global, local, offset] = items;
        return 2 * std::max({global.x, global.y, global.z}) + ((offset.x | offset.y | offset.z) != 0 ? 1 : 0);
    }

    /// Adds what a launch has to wait for.
    void find_dependencies(std::uint64_t grid, std::vector<point>& dependencies) const {
        for (const point& launch : earlier_) keep_latest(dependencies, launch);
        if (grid == grid_) return;
        for (const point& launch : current_) keep_latest(dependencies, launch);
    }

    bool needs_no_wait(std::uint64_t grid, const queue_state& line) const {
        const auto is_followed = [&](const point& launch) { return line.follows(launch); };
        return std::ranges::all_of(earlier_, is_followed) &&
               (grid == grid_ || std::ranges::all_of(current_, is_followed));
    }

    void record(std::uint64_t grid, queue_state& line, sequence number) {
        if (std::exchange(grid_, grid) != grid) {
            for (const point& launch : current_) keep_latest(earlier_, launch);
            std::erase_if(earlier_, has_ended);
            current_.clear();
        }
        for (point& launch : current_) {
            if (launch.line.get() != &line) continue;
            launch.number = number;
            return;
        }
        current_.push_back({line.shared_from_this(), number});
    }

    void forget_ended() {
        std::erase_if(earlier_, has_ended);
        std::erase_if(current_, has_ended);
    }

private:
    std::uint64_t grid_ = 0;
    /// The last launch on each queue over `grid_`, and over the grids before it.
    std::vector<point> current_;
    std::vector<point> earlier_;
};

}  // namespace cleat::detail
