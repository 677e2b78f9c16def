#pragma once

#include "queue_state.hpp"
#include "runtime/devices/device_traits.hpp"

#include <unordered_map>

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

    bool needs_no_wait(std::uint64_t grid, const queue_state& queue) const {
        const auto is_followed = [&](const point& launch) { return queue.follows(launch); };
        return std::ranges::all_of(earlier_, is_followed) &&
               (grid == grid_ || std::ranges::all_of(current_, is_followed));
    }

    void record(std::uint64_t grid, queue_state& queue, sequence number) {
        if (std::exchange(grid_, grid) != grid) {
            for (const point& launch : current_) keep_latest(earlier_, launch);
            std::erase_if(earlier_, has_ended);
            current_.clear();
        }
        for (point& launch : current_) {
            if (launch.queue.get() != &queue) continue;
            launch.number = number;
            return;
        }
        current_.push_back({queue.shared_from_this(), number});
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

/// Keeps launches apart that a driver cannot run at once, though they share no data (see quirks.hpp).
/// The engine's lock guards it.
class launch_serializer {
public:
    explicit launch_serializer(const device_traits& traits)
        : one_kernel_at_a_time_(traits.one_kernel_at_a_time),
          one_grid_at_a_time_(traits.one_grid_at_a_time) {}

    launch_order* order_of(const std::string& kernel_name) {
        return one_grid_at_a_time_ ? &orders_[kernel_name] : nullptr;
    }

    bool needs_no_wait(const queue_state& queue, const launch_turn& turn) const {
        return (!one_kernel_at_a_time_ || queue.follows(last_kernel_)) &&
               (!turn.order || turn.order->needs_no_wait(turn.grid, queue));
    }

    void find_dependencies(const command& what, std::vector<point>& dependencies) const {
        if (what.runs_kernels() && !has_ended(last_kernel_)) keep_latest(dependencies, last_kernel_);
        if (what.turn.order) what.turn.order->find_dependencies(what.turn.grid, dependencies);
    }

    /// The queue's last submitted command runs kernels.
    void record(queue_state& queue, const launch_turn& turn) {
        if (one_kernel_at_a_time_) last_kernel_ = queue.at(queue.submitted());
        if (turn.order) turn.order->record(turn.grid, queue, queue.submitted());
    }

    /// So that it keeps no finished queue alive.
    void forget_ended() {
        if (has_ended(last_kernel_)) last_kernel_ = {};
        for (auto& [name, order] : orders_) order.forget_ended();
    }

private:
    const bool one_kernel_at_a_time_;
    const bool one_grid_at_a_time_;
    point last_kernel_;
    std::unordered_map<std::string, launch_order> orders_;
};

}  // namespace cleat::detail
