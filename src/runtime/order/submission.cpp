// The engine: from a command to its driver call.
#include "plain_launch.hpp"

namespace cleat::detail {
namespace {

// Owned host memory of this size is worth a thread's wake-up to free it as soon as it is copied.
constexpr std::size_t promptly_freed_bytes = std::size_t{64} << 10;

[[noreturn, gnu::cold, gnu::noinline]] void throw_closed(site where) {
    throw error(errc::closed, "the context has been destroyed", where);
}

/// Whether the next command, as a launch of that kind, is a short one in a stream.
bool may_share_event(queue_state& line, const launch_kind& kind) {
    if (line.shared || line.options.profiling) return false;
    if (!line.stream.flowing() && line.has_watcher && line.wanted > line.completed) {
        line.stream.resume_for(kind, line.wanted - line.completed);
    }
    return line.stream.flowing() && line.stream.is_known_short(kind, line.submitted + 1);
}

/// Whether a stream's earlier groups have had time to end.
bool is_time_to_look(const queue_state& line) {
    constexpr sequence launches_between_looks = 8;
    return (line.submitted - line.marked()) % launches_between_looks == 0;
}

/// Keeps what the driver does not keep for a command: the host memory behind a buffer, and sub-buffers
/// that it would free in the order in which their commands end.
void keep_storage(keep_alive& kept, const memory_state& memory) {
    if (!has_storage_to_keep(memory)) return;
    const auto keep = [&](const auto& object) {
        if (std::find(kept.objects.begin(), kept.objects.end(), object) != kept.objects.end()) return;
        kept.objects.push_back(object);
    };
    if (memory.kept_sub_buffers) keep(memory.kept_sub_buffers);
    if (memory.host_storage) keep(memory.host_storage);
}

}  // namespace

void engine::guard::catch_up() noexcept {
    for (auto& line : std::exchange(to_watch_, {})) {
        owner_.home->workers().post(
            [core = owner_.shared_from_this(), watched = std::move(line)] { core->watch(*watched); });
    }
    to_destroy_.clear();
    to_release_.clear();
    for (auto& [state, problem] : to_settle_) state->conclude(std::move(problem));
    to_settle_.clear();
}

void engine::require_open(site where) const {
    if (closed_.load(std::memory_order_relaxed)) throw_closed(where);
}

std::shared_ptr<command_event> engine::issue(queue_state& line, command& what) {
    guard lock{*this};
    require_open(what.where);
    if (lost_ && what.kind != command_kind::unmap) lost_->rethrow();

    std::vector<point> dependencies = find_dependencies(line, what);
    // A foreign call is held in any case, to keep its place while it runs outside the lock.
    if (!line.held.empty() || what.kind == command_kind::foreign || !can_submit(what, dependencies, false)) {
        return hold(lock, line, what, std::move(dependencies));
    }

    std::shared_ptr<command_event> observer;
    if (what.observed) {
        observer = make_recycled<command_event>(shared_from_this(),
                                                point{line.shared_from_this(), line.issued + 1}, what.where);
        if (what.host_is_result) observer->set_value(what.host);
    }
    if (const failure_ptr reason = inherited_failure(what)) {
        skip(lock, line, what, std::move(dependencies), observer, reason);
    } else {
        submit(lock, line, what, std::move(dependencies), observer);
    }
    // Not before: a command that the driver refuses leaves no trace.
    record_accesses(line, what);
    bound_backlog(lock, line);
    return observer;
}

std::shared_ptr<command_event> engine::try_batched_launch(queue_state& line, const bare_launch& launch,
                                                          const command::enqueuer& enqueue,
                                                          const launch_kind& kind, site where) {
    const std::unique_lock lock = lock_eagerly(mutex_, traits.spin);
    const sequence number = line.submitted + 1;
    if (!may_share_event(line, kind) || !is_plain(line, launch) ||
        line.stream.ends_group(line.submitted - line.marked(), clock::now())) {
        return nullptr;
    }
    auto batched =
        make_recycled<command_event>(shared_from_this(), point{line.shared_from_this(), number}, where);
    if (!submit_plain(line, launch, enqueue)) return nullptr;
    line.unmarked.batched_events.push_back(batched);
    if (is_time_to_look(line)) confirm_ended(line);
    return batched;
}

const command_event* engine::as_own_command(const event& any) const {
    const auto* own = dynamic_cast<const command_event*>(state_of(any).get());
    return own && own->owner.get() == this ? own : nullptr;
}

std::vector<point> engine::find_dependencies(queue_state& line, command& what) {
    std::vector<point> dependencies;
    for (const access& touched : what.accesses) {
        const memory_state& memory = *touched.memory;
        if (what.kind != command_kind::unmap &&
            memory.allocation->is_mapped_against(*memory.own_track, touched.use)) {
            refuse("the command uses a buffer that is still mapped; let go of the mapping first", what.where);
        }
        memory.allocation->find_dependencies(*memory.own_track, touched.use, line, dependencies);
        what.crossing |= memory.own_track->crossing_credit > 0;
    }
    for (const event& first : what.after) {
        const command_event* own = as_own_command(first);
        if (own && !own->skipped && !line.follows(own->at)) {
            keep_latest(dependencies, own->at);
        }
    }
    if (queue_state* whole = what.follows_all_of) {
        for (queue_state* part : {whole, whole->transfer_queues[0].get(), whole->transfer_queues[1].get()}) {
            if (!part) continue;
            const point last{part->shared_from_this(), part->issued};
            if (!line.follows(last)) keep_latest(dependencies, last);
        }
    }
    return dependencies;
}

void engine::record_accesses(queue_state& line, const command& what) {
    ++line.issued;
    for (const access& touched : what.accesses) {
        track& own = *touched.memory->own_track;
        touched.memory->allocation->record(own, touched.use, line, line.issued);
        int& maps = touched.use == mode::read ? own.read_maps : own.write_maps;
        if (what.kind == command_kind::map) ++maps;
        if (what.kind == command_kind::unmap) --maps;
    }
}

bool engine::can_submit(const command& what, std::span<const point> dependencies, bool doomed) const {
    for (const point& earlier : dependencies) {
        if (earlier.number > earlier.line->submitted) return false;
    }
    return doomed || std::all_of(what.after.begin(), what.after.end(), [this](const event& first) {
               return state_of(first)->ended() || as_own_command(first);
           });
}

failure_ptr engine::inherited_failure(const command& what) const {
    if (what.kind == command_kind::unmap) return nullptr;
    if (lost_) return lost_;
    for (const event& first : what.after) {
        const command_event* own = as_own_command(first);
        if (const failure_ptr& cause = own ? own->skipped : state_of(first)->failed()) return cause;
    }
    for (const access& touched : what.accesses) {
        const memory_state& memory = *touched.memory;
        if (touched.use == mode::write || !memory.allocation->tainted()) continue;
        if (auto cause =
                memory.allocation->taint_in(memory.offset + touched.begin, memory.offset + touched.end)) {
            return cause;
        }
    }
    return nullptr;
}

/// Turns dependencies into a wait list. Their queues are flushed here and now, so whatever a submitted
/// command waits for, however indirectly, is always on its way.
std::vector<cl_event> engine::prepare_waits(queue_state& line, const command& what,
                                            std::vector<point>& dependencies) {
    if (traits.one_kernel_at_a_time && what.runs_kernels() && !line.follows(last_kernel_)) {
        keep_latest(dependencies, last_kernel_);
    }
    if (what.turn.order) what.turn.order->find_dependencies(what.turn.grid, dependencies);
    std::erase_if(dependencies, [&](const point& earlier) { return line.follows(earlier); });

    std::vector<cl_event> waits;
    for (point& earlier : dependencies) {
        queue_state& producer = *earlier.line;
        if (producer.marked() < earlier.number) mark_tail(producer, what.where);
        const checkpoint& stand_in = *producer.checkpoint_covering(earlier.number);
        earlier.number = stand_in.number();
        if (producer.flushed < earlier.number) check(flush(producer), "clFlush", what.where);
        waits.push_back(stand_in.event->driver_event.get());
    }
    // A marker added later would also wait for the other queue, though the commands before this need not.
    if (!waits.empty()) mark_tail(line, what.where);

    if (line.out_of_order) {
        check(clEnqueueBarrierWithWaitList(line.native.get(), 0, nullptr, nullptr),
              "clEnqueueBarrierWithWaitList", what.where);
    }
    return waits;
}

void engine::submit(guard& lock, queue_state& line, const command& what, std::vector<point> dependencies,
                    std::shared_ptr<command_event> observer) {
    std::vector<cl_event> waits;
    if (!dependencies.empty() || line.out_of_order || traits.one_kernel_at_a_time ||
        !has_its_turn(line, what.turn)) {
        waits = prepare_waits(line, what, dependencies);
    }

    std::size_t bytes = what.host ? what.host_bytes : 0;
    for (const access& touched : what.accesses) {
        if (touched.memory->allocation->claim_first_use()) bytes += touched.memory->bytes;
    }
    const sequence number = line.submitted + 1;
    const bool backlog_needs_event = number - line.marked() >= line.options.backlog / 4 ||
                                     line.unmarked.bytes + bytes > traits.backlog_bytes / 4;
    const bool in_stream = joins_stream(line, what);
    const bool ends_group = in_stream && line.stream.ends_group(line.submitted - line.marked(), clock::now());
    const bool needs_event = what.crossing || !waits.empty() || backlog_needs_event || ends_group;
    const bool is_batched = in_stream && !needs_event;
    if (!observer && needs_event) {
        observer = make_recycled<command_event>(shared_from_this(), point{line.shared_from_this(), number},
                                                what.where);
    }

    cl_event raw = nullptr;
    what.enqueue({line.native.get(), static_cast<cl_uint>(waits.size()),
                  waits.empty() ? nullptr : waits.data(), observer && !is_batched ? &raw : nullptr,
                  what.host_address});

    line.submitted = number;
    line.pending_bytes += bytes;
    line.unmarked.bytes += bytes;
    if (what.host) line.unmarked.objects.push_back(what.host);
    for (const access& touched : what.accesses) keep_storage(line.unmarked, *touched.memory);
    for (const point& earlier : dependencies) keep_latest(line.followed, earlier);
    if (observer && is_batched) {
        line.unmarked.batched_events.push_back(std::move(observer));
    } else if (observer) {
        observer->driver_event = adopt(raw);
        observer->epilogue = what.epilogue;
        line.add_checkpoint(std::move(observer), std::move(dependencies));
    }
    for (const access& touched : what.accesses) {
        const memory_state& memory = *touched.memory;
        if (memory.allocation->tainted() && touched.use == mode::write && !touched.has_gaps) {
            memory.allocation->set_taint(memory.offset + touched.begin, memory.offset + touched.end, nullptr);
        }
    }
    if (traits.one_kernel_at_a_time && what.runs_kernels()) last_kernel_ = {line.shared_from_this(), number};
    if (what.turn.order) what.turn.order->record(what.turn.grid, line, number);

    // A flush that fails here is made again by whatever comes to depend on it.
    if (ends_group || number - line.flushed >= traits.commands_between_flushes()) flush(line);
    if (is_batched && is_time_to_look(line)) confirm_ended(line);
    if (what.host && what.host_bytes >= promptly_freed_bytes) {
        flush(line);
        line.wanted = std::max(line.wanted, number);
        tend(lock, line);
    }
}

/// Whether a command can do without a driver event of its own, as a short launch in a stream. Before any
/// other command the batched_events get their event, so that nothing slow stands between them and their end.
bool engine::joins_stream(queue_state& line, const command& what) {
    const bool is_short = what.kind == command_kind::launch && may_share_event(line, what.launched);
    if (!is_short && !line.unmarked.batched_events.empty()) mark_tail(line, what.where);
    return is_short;
}

/// Fails a command in place of submitting it.
void engine::skip(guard& lock, queue_state& line, const command& what, std::vector<point> dependencies,
                  const std::shared_ptr<command_event>& observer, const failure_ptr& reason) {
    // Later commands wait only for this one, as the last writer, so its own waits have to stay.
    const sequence number = line.submitted + 1;
    if (!dependencies.empty() && !lost_) {
        try {
            submit(lock, line, {command_kind::marker, what.where, {}, marker_enqueuer(what.where)},
                   std::move(dependencies), nullptr);
        } catch (const error& problem) {
            lose(problem.status(), problem.call(), what.where);
        }
    }
    line.submitted = number;

    for (const access& touched : what.accesses) {
        const memory_state& memory = *touched.memory;
        // A map that fails has promised no contents.
        if (touched.use == mode::read || what.kind == command_kind::map) continue;
        memory.allocation->set_taint(memory.offset + touched.begin, memory.offset + touched.end, reason);
    }
    if (observer) {
        observer->skipped = reason;
        lock.to_settle_.emplace_back(observer, reason);
    }
}

/// Makes the end of all submitted commands something to wait for.
void engine::mark_tail(queue_state& line, site where) {
    if (line.marked() == line.submitted) return;
    cl_event raw = nullptr;
    check(clEnqueueMarkerWithWaitList(line.native.get(), 0, nullptr, &raw), "clEnqueueMarkerWithWaitList",
          where);
    auto marker = make_recycled<command_event>(shared_from_this(),
                                               point{line.shared_from_this(), line.submitted}, where);
    marker->driver_event = adopt(raw);
    line.add_checkpoint(std::move(marker));
    // The marker shares its number with a command that may have been flushed without it.
    line.flushed = std::min(line.flushed, line.submitted - 1);
}

bool engine::try_mark_tail(queue_state& line) {
    try {
        mark_tail(line, {});
        return true;
    } catch (const error&) {
        return false;
    }
}

cl_int engine::flush(queue_state& line) {
    if (line.flushed == line.submitted) return CL_SUCCESS;
    const cl_int status = clFlush(line.native.get());
    if (status == CL_SUCCESS) line.flushed = line.submitted;
    return status;
}

}  // namespace cleat::detail
