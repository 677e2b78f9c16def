#include "plain_launch.hpp"

namespace cleat::detail {
namespace {

// Owned host memory of this size is worth a thread's wake-up to free it as soon as it is copied.
constexpr std::size_t promptly_freed_bytes = std::size_t{64} << 10;

/// Whether the next command, as a launch of that kind, is one of many short ones.
bool may_share_event(queue_state& queue, const launch_kind& kind) {
    if (queue.shared || queue.options.profiling) return false;
    if (!queue.batching.flowing() && queue.has_watcher && queue.wanted() > queue.completed()) {
        queue.batching.resume_for(kind, queue.wanted() - queue.completed());
    }
    return queue.batching.flowing() && queue.batching.is_known_short(kind, queue.submitted() + 1);
}

/// Whether the earlier batches have had time to end.
bool is_time_to_look(const queue_state& queue) {
    constexpr sequence launches_between_looks = 8;
    return (queue.submitted() - queue.marked()) % launches_between_looks == 0;
}

/// Keeps what the driver does not keep for a command: the host memory behind a buffer, and sub-buffers
/// that it would free in the order in which their commands end.
void keep_storage(queue_state& queue, const memory_state& memory) {
    if (!has_storage_to_keep(memory)) return;
    const auto keep = [&](const std::shared_ptr<void>& object) {
        const auto& kept = queue.unmarked().objects;
        if (object && std::ranges::find(kept, object) == kept.end()) queue.keep(object);
    };
    keep(memory.kept_sub_buffers);
    keep(memory.host_storage);
}

/// Adds the submitted commands that conflict with one. Returns whether its memory has lately passed between
/// queues, so that it will likely be waited for.
bool find_conflicts(const queue_state& queue, const command& what, std::vector<point>& dependencies) {
    bool crossing = false;
    for (const access& touched : what.accesses) {
        const memory_state& memory = *touched.memory;
        memory.allocation->find_dependencies(*memory.own_track, touched.use, queue, dependencies);
        crossing |= memory.own_track->crossing_credit > 0;
    }
    return crossing;
}

void record_accesses(queue_state& queue, const command& what) {
    for (const access& touched : what.accesses) {
        touched.memory->allocation->record(*touched.memory->own_track, touched.use, queue, queue.submitted());
    }
}

}  // namespace

submitter::submitter(engine& owner) : engine_(owner), serializer_(owner.traits) {}

std::shared_ptr<command_event> submitter::try_batched_launch(queue_state& queue, const bare_launch& launch,
                                                             const command::enqueuer& enqueue,
                                                             const launch_kind& kind, site where) {
    const std::unique_lock lock = engine_.bare_lock();
    const sequence number = queue.submitted() + 1;
    if (!may_share_event(queue, kind) || !is_plain(queue, launch) ||
        queue.batching.ends_group(queue.submitted() - queue.marked(), clock::now())) {
        return nullptr;
    }
    auto batched = engine_.new_event(queue.at(number), where);
    if (!submit_plain(queue, launch, enqueue)) return nullptr;
    queue.keep_batched(batched);
    if (is_time_to_look(queue)) completion_tracker::confirm_ended(queue);
    return batched;
}

failure_ptr submitter::inherited_failure(const command& what, std::uint64_t failures_before) const {
    if (what.kind == command_kind::unmap) return nullptr;
    if (engine_.completions.loss()) return engine_.completions.loss();
    // Whoever has heard of a failure, or has caused it, still has to hear of the commands given since.
    const auto inherit = [&](const failure_ptr& cause) {
        return cause->is_among_first(failures_before) ? cause->renew(*engine_.dispatcher, what.where) : cause;
    };
    for (const event& first : what.after) {
        const command_event* own = engine_.as_own_command(first);
        if (const failure_ptr& cause = own ? own->skipped : state_of(first)->failed()) return inherit(cause);
    }
    for (const access& touched : what.accesses) {
        const memory_state& memory = *touched.memory;
        if (touched.use == mode::write || !memory.allocation->tainted()) continue;
        if (auto cause =
                memory.allocation->taint_in(memory.offset + touched.begin, memory.offset + touched.end)) {
            return inherit(cause);
        }
    }
    return nullptr;
}

/// Turns dependencies into a wait list. Their queues are flushed here and now, so whatever a submitted
/// command waits for, however indirectly, is always on its way.
std::vector<cl_event> submitter::prepare_waits(queue_state& queue, const command& what,
                                               std::vector<point>& dependencies) {
    serializer_.find_dependencies(what, dependencies);
    std::erase_if(dependencies, [&](const point& earlier) { return queue.follows(earlier); });

    std::vector<cl_event> waits;
    for (point& earlier : dependencies) {
        queue_state& producer = *earlier.queue;
        if (producer.marked() < earlier.number) producer.mark_tail(engine_, what.where);
        const checkpoint& stand_in = *producer.checkpoint_covering(earlier.number);
        earlier.number = stand_in.number();
        if (producer.flushed() < earlier.number) check(producer.flush(), "clFlush", what.where);
        waits.push_back(stand_in.event->driver_event.get());
    }
    // A marker added later would also wait for the other queue, though the commands before this need not.
    if (!waits.empty()) queue.mark_tail(engine_, what.where);

    if (queue.out_of_order) {
        check(clEnqueueBarrierWithWaitList(queue.native.get(), 0, nullptr, nullptr),
              "clEnqueueBarrierWithWaitList", what.where);
    }
    return waits;
}

void submitter::enqueue_barrier_for(queue_state& queue, const command& what,
                                    std::vector<point> dependencies) {
    queue.mark_tail(engine_, what.where);
    find_conflicts(queue, what, dependencies);
    const std::vector<cl_event> waits = prepare_waits(queue, what, dependencies);
    if (waits.empty()) return;
    check(clEnqueueBarrierWithWaitList(queue.native.get(), static_cast<cl_uint>(waits.size()), waits.data(),
                                       nullptr),
          "clEnqueueBarrierWithWaitList", what.where);
}

void submitter::submit(engine_lock& lock, queue_state& queue, const command& what,
                       std::vector<point> dependencies, std::shared_ptr<command_event> observer) {
    assert(std::ranges::none_of(dependencies, is_held));
    const bool crossing = find_conflicts(queue, what, dependencies);
    std::vector<cl_event> waits;
    if (!dependencies.empty() || queue.out_of_order || !serializer_.needs_no_wait(queue, what.turn)) {
        waits = prepare_waits(queue, what, dependencies);
    }

    std::size_t bytes = what.host ? what.host_bytes : 0;
    for (const access& touched : what.accesses) {
        if (touched.memory->allocation->claim_first_use()) bytes += touched.memory->bytes;
    }
    const sequence number = queue.submitted() + 1;
    const bool backlog_needs_event = number - queue.marked() >= queue.options.backlog / 4 ||
                                     queue.unmarked().bytes + bytes > engine_.traits.backlog_bytes / 4;
    const bool is_short = may_batch(queue, what);
    const bool ends_group =
        is_short && queue.batching.ends_group(queue.submitted() - queue.marked(), clock::now());
    const bool needs_event = crossing || !waits.empty() || backlog_needs_event || ends_group;
    const bool is_batched = is_short && !needs_event;
    if (!observer && needs_event) {
        observer = engine_.new_event(queue.at(number), what.where);
    }

    cl_event raw = nullptr;
    what.enqueue({queue.native.get(), static_cast<cl_uint>(waits.size()),
                  waits.empty() ? nullptr : waits.data(), observer && !is_batched ? &raw : nullptr,
                  what.host_address});

    queue.count_submitted();
    record_accesses(queue, what);
    queue.keep_bytes(bytes);
    if (what.host) queue.keep(what.host);
    for (const access& touched : what.accesses) keep_storage(queue, *touched.memory);
    for (const point& earlier : dependencies) queue.note_followed(earlier);
    if (observer && is_batched) {
        queue.keep_batched(std::move(observer));
    } else if (observer) {
        observer->driver_event = adopt(raw);
        observer->epilogue = what.epilogue;
        queue.add_checkpoint(std::move(observer), std::move(dependencies));
    }
    for (const access& touched : what.accesses) {
        const memory_state& memory = *touched.memory;
        if (memory.allocation->tainted() && touched.use == mode::write && !touched.has_gaps) {
            memory.allocation->set_taint(memory.offset + touched.begin, memory.offset + touched.end, nullptr);
        }
    }
    if (what.runs_kernels()) serializer_.record(queue, what.turn);

    // A flush that fails here is made again by whatever comes to depend on it.
    if (ends_group || number - queue.flushed() >= engine_.traits.commands_between_flushes()) queue.flush();
    if (is_batched && is_time_to_look(queue)) completion_tracker::confirm_ended(queue);
    if (what.host && what.host_bytes >= promptly_freed_bytes) {
        queue.flush();
        queue.want(number);
        engine_.completions.tend(lock, queue);
    }
}

/// Whether a command can do without a driver event of its own, as one of many short launches. Before any
/// other command the batched launches get their event, so that nothing slow stands between them and their
/// end.
bool submitter::may_batch(queue_state& queue, const command& what) {
    const bool is_short = what.kind == command_kind::launch && may_share_event(queue, what.launched);
    if (!is_short && queue.has_batched_events()) queue.mark_tail(engine_, what.where);
    return is_short;
}

void submitter::skip(engine_lock& lock, queue_state& queue, const command& what,
                     std::vector<point> dependencies, const std::shared_ptr<command_event>& observer,
                     const failure_ptr& reason) {
    // Later commands wait only for this one, as the last writer, so its own waits have to stay.
    const sequence number = queue.submitted() + 1;
    find_conflicts(queue, what, dependencies);
    if (!dependencies.empty() && !engine_.completions.loss()) {
        try {
            submit(lock, queue, {command_kind::marker, what.where, {}, marker_enqueuer(what.where)},
                   std::move(dependencies), nullptr);
        } catch (const error& problem) {
            engine_.completions.lose(problem.status(), problem.call(), what.where);
        }
    }
    if (queue.submitted() < number) queue.count_submitted();
    record_accesses(queue, what);
    if (queue.skip_reason && !reason->is_deliberate()) {
        failure_ptr& first = *queue.skip_reason;
        if (!first || !first->awaits_report()) lock.release_later(std::exchange(first, reason));
    }

    for (const access& touched : what.accesses) {
        const memory_state& memory = *touched.memory;
        // A map that fails has promised no contents.
        if (touched.use == mode::read || what.kind == command_kind::map) continue;
        memory.allocation->set_taint(memory.offset + touched.begin, memory.offset + touched.end, reason);
    }
    if (observer) {
        observer->skipped = reason;
        lock.settle_later(observer, reason);
    }
}

}  // namespace cleat::detail
