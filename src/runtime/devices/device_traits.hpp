#pragma once

#include <cleat/device.hpp>

#include <chrono>

#include "annotations.hpp"

namespace cleat::detail {

/// What cleat needs to know of a device on its hot paths.
struct device_traits {
    explicit device_traits(const device& target);

    /// How long a thread may keep its core in the hope of saving a wake-up. 0 if the device needs the cores.
    std::chrono::microseconds spin;
    /// A queue whose unfinished commands keep more memory alive than this counts as full.
    std::size_t backlog_bytes;
    std::size_t largest_allocation;
    std::size_t largest_fill;
    std::size_t sub_buffer_alignment;
    std::size_t local_bytes;
    bool has_images;
    bool shares_host_memory;
    bool copies_on_one_core;
    bool has_transfer_queues;
    bool wait_by_polling;
    bool wait_for_producers_first;
    bool starts_unflushed;
    bool can_peek;
    bool one_kernel_at_a_time;
    bool one_grid_at_a_time;
    bool keep_sub_buffers;
    bool copy_through_parent;
    bool check_availability;
    annotations checker;

    /// Often enough to keep the device busy, and too seldom to cost anything.
    std::uint64_t commands_between_flushes() const { return starts_unflushed ? 512 : 64; }
};

}  // namespace cleat::detail
