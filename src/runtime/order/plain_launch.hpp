// The engine's short cut for the launches of a loop. It is all inline: a launch finds its code evicted by
// the driver's, so each call costs a cache miss.
#pragma once

#include "runtime/states.hpp"

namespace cleat::detail {

inline bool has_storage_to_keep(const memory_state& memory) {
    return memory.host_storage || (memory.kept_sub_buffers && memory.kept_sub_buffers->size() > 0);
}

[[gnu::always_inline]] inline bool submitter::is_plain(const queue_state& queue,
                                                       const bare_launch& launch) const {
    const sequence number = queue.submitted() + 1;
    if (queue.out_of_order || engine_.is_closed() || engine_.completions.loss() || queue.has_held() ||
        number - queue.completed() > queue.options.backlog ||
        number - queue.marked() >= queue.options.backlog / 4) {
        return false;
    }
    for (const access& touched : launch.accesses) {
        const memory_state& memory = *touched.memory;
        if (has_storage_to_keep(memory) ||
            !memory.allocation->is_settled_on(*memory.own_track, touched.use, queue))
            return false;
    }
    return serializer_.needs_no_wait(queue, launch.turn);
}

template <class Enqueue>
[[gnu::always_inline]] inline bool submitter::submit_plain(queue_state& queue, const bare_launch& launch,
                                                           const Enqueue& enqueue) {
    const sequence number = queue.submitted() + 1;
    try {
        enqueue({queue.native.get(), 0, nullptr, nullptr});
    } catch (const error& problem) {
        if (may_lack_memory(problem)) return false;
        throw;
    }
    queue.count_direct();
    serializer_.record(queue, launch.turn);
    for (const access& touched : launch.accesses) {
        touched.memory->allocation->record_settled(*touched.memory->own_track, touched.use, queue, number);
    }
    if (number - queue.flushed() >= engine_.traits.commands_between_flushes()) queue.flush();
    return true;
}

template <class Enqueue>
[[gnu::always_inline]] inline bool submitter::try_plain_launch(queue_state& queue, const bare_launch& launch,
                                                               const Enqueue& enqueue) {
    const std::unique_lock lock = engine_.bare_lock();
    return !queue.has_batched_events() && is_plain(queue, launch) && submit_plain(queue, launch, enqueue);
}

}  // namespace cleat::detail
