// The engine's short cut for the launches of a loop. It is all inline: a launch finds its code evicted by
// the driver's, so each call costs a cache miss.
#pragma once

#include "runtime/states.hpp"

namespace cleat::detail {

inline bool has_its_turn(const queue_state& line, const launch_turn& turn) {
    return !turn.order || turn.order->needs_no_wait(turn.grid, line);
}

inline bool has_storage_to_keep(const memory_state& memory) {
    return memory.host_storage || (memory.kept_sub_buffers && memory.kept_sub_buffers->size() > 0);
}

[[gnu::always_inline]] inline bool engine::is_plain(const queue_state& line,
                                                    const bare_launch& launch) const {
    const sequence number = line.submitted + 1;
    if (traits.one_kernel_at_a_time || line.out_of_order || closed_ || lost_ ||
        line.issued != line.submitted || number - line.completed > line.options.backlog ||
        number - line.marked() >= line.options.backlog / 4) {
        return false;
    }
    for (const access& touched : launch.accesses) {
        const memory_state& memory = *touched.memory;
        if (has_storage_to_keep(memory) ||
            !memory.allocation->is_settled_on(*memory.own_track, touched.use, line))
            return false;
    }
    return has_its_turn(line, launch.turn);
}

template <class Enqueue>
[[gnu::always_inline]] inline bool engine::submit_plain(queue_state& line, const bare_launch& launch,
                                                        const Enqueue& enqueue) {
    const sequence number = line.submitted + 1;
    try {
        enqueue({line.native.get(), 0, nullptr, nullptr});
    } catch (const error& problem) {
        if (may_lack_memory(problem)) return false;
        throw;
    }
    line.issued = line.submitted = number;
    if (launch.turn.order) launch.turn.order->record(launch.turn.grid, line, number);
    for (const access& touched : launch.accesses) {
        touched.memory->allocation->record_settled(*touched.memory->own_track, touched.use, line, number);
    }
    if (number - line.flushed >= traits.commands_between_flushes()) flush(line);
    return true;
}

template <class Enqueue>
[[gnu::always_inline]] inline bool engine::try_plain_launch(queue_state& line, const bare_launch& launch,
                                                            const Enqueue& enqueue) {
    const std::unique_lock lock = lock_eagerly(mutex_, traits.spin);
    return line.unmarked.batched_events.empty() && is_plain(line, launch) &&
           submit_plain(line, launch, enqueue);
}

}  // namespace cleat::detail
