#pragma once

#include <cleat/queue.hpp>

#include "runtime/devices/driver.hpp"
#include "runtime/events/event_state.hpp"
#include "runtime/order/event_batching.hpp"

namespace cleat::detail {

class launch_order;
class open_mapping;
class queue_state;

/// The bytes [begin, end) of a buffer or image that a command touches.
struct access {
    // No defaults: clearing a launch's room for these would be its largest cost.
    memory_state* memory;
    std::size_t begin;
    std::size_t end;
    mode use;
    /// For mode::write, whether some bytes in between keep their contents, as in a rectangle.
    bool has_gaps;
};

/// The parameters that all clEnqueue* functions share.
struct submission {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event* wait_list;
    cl_event* event;
    /// The host side of a transfer.
    void* host = nullptr;
};

/// A launch's place among those of its kernel. `order` is null unless the driver needs one.
struct launch_turn {
    launch_order* order = nullptr;
    std::uint64_t grid = 0;
};

/// A shaped transfer names its buffers by memory_state::for_shaped_copy().
enum class command_kind { launch, transfer, shaped_transfer, map, unmap, marker, foreign, gate };

/// A command as it is handed to the engine. It borrows from the caller; the engine copies it to hold it.
struct command {
    using enqueuer = std::function<void(const submission&)>;

    command_kind kind;
    site where;
    std::span<const access> accesses;
    /// Makes the driver call, and throws if that fails.
    enqueuer enqueue;
    /// Only if `enqueue` borrows: gives an equal one that does not.
    std::function<enqueuer()> detach;
    std::span<const event> after;
    /// A queue whose commands so far, with those in its transfer queues, must end first.
    queue_state* follows_all_of = nullptr;
    void* host_address = nullptr;
    /// Host memory to keep until the end, which is also the value of a download.
    std::shared_ptr<void> host;
    std::size_t host_bytes = 0;
    bool host_is_result = false;
    /// What the host has to do after the driver has succeeded, before the command counts as ended.
    std::function<void()> epilogue;
    launch_kind launched;
    launch_turn turn;
    bool observed = true;
    /// What a map opens, or an unmap closes.
    open_mapping* mapping = nullptr;

    bool runs_kernels() const { return kind == command_kind::launch || kind == command_kind::foreign; }
};

/// As much of a launch as the engine's short cuts need.
struct bare_launch {
    std::span<const access> accesses;
    launch_turn turn;
};

inline command::enqueuer marker_enqueuer(site where) {
    return [where](const submission& to) {
        check(clEnqueueMarkerWithWaitList(to.queue, to.wait_count, to.wait_list, to.event),
              "clEnqueueMarkerWithWaitList", where);
    };
}

/// Below this, a transfer takes about as long as the driver calls that any other route would add.
inline constexpr std::size_t large_transfer = std::size_t{128} << 10;

command::enqueuer read_enqueuer(const access& from, site where);
command::enqueuer copy_enqueuer(const access& from, const access& into, site where);
command::enqueuer write_enqueuer(const access& into, site where);

}  // namespace cleat::detail
