// The engine: learning that commands have ended. It relies on no driver callback, since those run
// inline, go missing and report false success.
#include "engine.hpp"

namespace cleat::detail {
namespace {

/// An event's status, or the error of asking for it.
cl_int execution_status(cl_event raw) {
    cl_int status = CL_QUEUED;
    const cl_int asked =
        clGetEventInfo(raw, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return asked == CL_SUCCESS ? status : asked;
}

/// The last resort for making sure that a queue has stopped. The marker gives a clFinish that only
/// waits for unflushed commands something to wait for.
void wait_out(cl_command_queue queue) {
    clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr);
    clFinish(queue);
}

bool is_available(const device& target) {
    cl_bool available = CL_FALSE;
    clGetDeviceInfo(target.native(), CL_DEVICE_AVAILABLE, sizeof available, &available, nullptr);
    return available == CL_TRUE;
}

}  // namespace

command_event::command_event(std::shared_ptr<engine> runner, point position, site caller)
    : event_state(borrowed_home{runner->home}),
      owner(std::move(runner)),
      at(std::move(position)),
      where(caller) {}

void command_event::conclude(failure_ptr problem) {
    if (epilogue) {
        if (!problem) epilogue();
        epilogue = nullptr;
    }
    settle(std::move(problem));
}

void command_event::demand() { owner->demand(at); }
void command_event::drive() { owner->drive(at); }
prerequisites command_event::needs() { return owner->prerequisites_of(at); }
cl_event command_event::native(site caller) { return owner->export_event(*this, caller); }

cl_event command_event::timed_event(site caller) {
    if (!at.line->options.profiling) refuse("times need a queue made with {.profiling = true}", caller);
    return foreign_event ? foreign_event.get() : driver_event.get();
}

cl_event engine::export_event(command_event& observer, site where) {
    const guard lock{*this};
    if (observer.skipped) observer.skipped->rethrow();
    queue_state& line = *observer.at.line;
    const sequence number = observer.at.number;
    if (number > line.submitted) refuse("the command is held, so the driver has no event for it yet", where);
    if (!observer.driver_event && !observer.stand_in && number > line.completed) {
        if (line.marked() < number) mark_tail(line, where);
        observer.stand_in = line.checkpoint_covering(number)->event;
    }
    const command_event& source = observer.stand_in ? *observer.stand_in : observer;
    if (!source.driver_event) return observer.event_state::native(where);
    check(flush(line), "clFlush", where);
    return source.driver_event.get();
}

void engine::demand(const point& at) {
    guard lock{*this};
    at.line->wanted = std::max(at.line->wanted, at.number);
    tend(lock, *at.line);
}

void engine::drive(const point& at) {
    guard lock{*this};
    if (at.number > at.line->completed && at.number <= at.line->marked()) advance(lock, *at.line, at.number);
}

void engine::abandon_queue(queue_state& line) noexcept {
    guard lock{*this};
    for (queue_state* part : {line.transfer_queues[0].get(), line.transfer_queues[1].get(), &line}) {
        if (!part) continue;
        part->abandoned = true;
        if (!closed_) tend(lock, *part);
    }
}

/// Starts a watcher if one is needed, and forgets an abandoned queue once it is done.
void engine::tend(guard& lock, queue_state& line) {
    if (line.abandoned && line.held.empty()) {
        if (line.completed == line.submitted) {
            lock.to_release_.push_back(line.shared_from_this());
            if (last_kernel_.line.get() == &line) last_kernel_ = {};
            for (auto& [name, order] : launch_orders_) order.forget_ended();
            std::erase_if(lines_, [&](const auto& known) { return known.get() == &line; });
            return;
        }
        if (try_mark_tail(line)) {
            line.wanted = line.submitted;
        } else {
            // Then the queue stays until the context drains it.
            flush(line);
        }
    }

    // A running watcher flushes before each wait, which spares a flush for each continuation.
    if (line.has_watcher || !line.next_is_wanted()) return;
    if (!may_delay_flush(line)) flush(line);
    line.has_watcher = true;
    lock.to_watch_.push_back(line.shared_from_this());
}

/// A lone short command can end in less time than a flush takes, if the driver starts it without one.
/// poll() makes up for the flush if it does not.
bool engine::may_delay_flush(const queue_state& line) const {
    return traits.starts_unflushed && traits.wait_by_polling && line.submitted == line.completed + 1;
}

void engine::watch(queue_state& line) {
    guard lock{*this};
    while (line.next_is_wanted() || line.stream.flowing()) {
        if (line.stream.flowing() && !let_completions_gather(lock, line)) continue;
        const sequence completed_before = line.completed;
        if (line.checkpoints.empty()) try_mark_tail(line);
        const auto start = clock::now();
        if (line.checkpoints.empty()) {
            drain(lock, line);
        } else {
            if (!line.checkpoints.front().confirmed && !may_delay_flush(line)) flush(line);
            advance(lock, line, line.checkpoints.front().number(), traits.can_peek);
        }
        if (!traits.can_peek) continue;
        line.stream.note_round(line.completed - completed_before, clock::now() - start,
                               line.submitted > line.completed);
        line.stream.judge_up_to(line.completed);
    }
    line.has_watcher = false;
    if (line.spent_groups.back()) line.spent_groups = {};
    worker_pool::task_is_ending();
}

/// The watcher's pause in a stream. Returns whether it has commands to retire or wait for now.
///
/// It keeps out of the driver while another thread is launching, since they would fight for the driver's
/// lock. That thread gives each group its event and confirms its end.
bool engine::let_completions_gather(guard& lock, queue_state& line) {
    const bool has_dried_up =
        !line.unmarked.batched_events.empty() && !line.stream.is_being_fed(clock::now());
    if (has_dried_up && line.next_is_wanted()) return true;

    const sequence marked_before = line.marked();
    lock.unlock();
    std::this_thread::sleep_for(event_batching::moment);
    lock.lock();
    line.stream.note_gathered(line.next_is_wanted() ? line.submitted - line.completed : 0);
    if (!line.next_is_wanted()) return false;
    if (!line.stream.flowing() || !line.stream.is_being_fed(clock::now())) return true;
    if (line.checkpoints.empty()) return false;
    // One that was there before the pause, and has still not ended, may be slow.
    return line.checkpoints.front().confirmed || line.checkpoints.front().number() <= marked_before;
}

void engine::confirm_ended(queue_state& line) {
    for (auto next = line.first_unconfirmed();
         next != line.checkpoints.end() && next->number() <= line.flushed; ++next) {
        cl_event raw = next->event->driver_event.get();
        if (execution_status(raw) != CL_COMPLETE || clWaitForEvents(1, &raw) != CL_SUCCESS) return;
        next->confirmed = true;
        if (next->kept.batched_events.empty() || !line.has_watcher) continue;
        std::shift_left(line.spent_groups.begin(), line.spent_groups.end(), 1);
        line.spent_groups.back() = next->event;
    }
}

/// Waits for a marker, not with clFinish: Rusticl 22's does not wait for what was flushed before.
void engine::drain(guard& lock, queue_state& line) {
    const sequence last = line.submitted;
    if (line.completed == last) return;
    try {
        mark_tail(line, {});
    } catch (const error& problem) {
        lose(problem.status(), problem.call(), {});
        lock.unlock();
        wait_out(line.native.get());
        lock.lock();
    }
    if (line.marked() > line.completed) advance(lock, line, line.marked());
    retire(lock, line, last);
}

void engine::bound_backlog(guard& lock, queue_state& line) {
    if (line.submitted - line.completed > line.options.backlog) [[unlikely]] {
        const sequence halfway = std::min(line.submitted - line.options.backlog / 2, line.marked());
        if (halfway > line.completed) advance(lock, line, halfway);
    }
    // The newest command is let off, so that one large transfer still returns at once.
    while (line.pending_bytes > traits.backlog_bytes && line.checkpoints.size() > 1 &&
           line.pending_bytes - line.checkpoints.back().kept.bytes > traits.backlog_bytes) {
        advance(lock, line, line.checkpoints.front().number());
    }
}

/// Waits, outside the lock, for a command that a checkpoint covers, and retires it. With `look_ahead`,
/// it also retires at least half of the later ones that have already ended.
void engine::advance(guard& lock, queue_state& line, sequence number, bool look_ahead) {
    if (line.checkpoint_covering(number)->confirmed && !traits.check_availability) {
        return retire(lock, line, std::prev(line.first_unconfirmed())->number());
    }
    std::shared_ptr<command_event> reached = line.checkpoint_covering(number)->event;
    const bool needs_flush = line.flushed < reached->at.number;
    const bool delays_flush = needs_flush && may_delay_flush(line);
    // If the flush fails, only the driver's own wait is sure to make progress.
    const bool polls = (!needs_flush || delays_flush || flush(line) == CL_SUCCESS) && traits.wait_by_polling;
    std::vector<std::shared_ptr<command_event>> farthest_first;
    for (std::size_t index = line.checkpoints.size() - 1; look_ahead && index > 0; index /= 2) {
        const checkpoint& later = line.checkpoints[index];
        if (later.number() <= line.flushed) farthest_first.push_back(later.event);
    }
    lock.unlock();

    const auto ended = std::find_if(farthest_first.begin(), farthest_first.end(), [](const auto& later) {
        return execution_status(later->driver_event.get()) == CL_COMPLETE;
    });
    if (ended != farthest_first.end()) reached = *ended;
    farthest_first.clear();
    cl_event raw = reached->driver_event.get();
    const cl_int polled = polls ? poll(raw, delays_flush ? line.native.get() : nullptr) : CL_QUEUED;
    // Also after polling: only this makes the results visible to the host.
    const cl_int status = polled == CL_DEVICE_NOT_AVAILABLE ? polled : clWaitForEvents(1, &raw);
    // A wait that failed does not say that the host memory is out of use.
    if (status != CL_SUCCESS) wait_out(line.native.get());
    const bool vanished = traits.check_availability && !is_available(target);

    lock.lock();
    if (vanished) lose(CL_DEVICE_NOT_AVAILABLE, "", reached->where);
    if (status != CL_SUCCESS && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        lose(status, "clWaitForEvents", reached->where);
    }
    if (polled == CL_COMPLETE && status == CL_SUCCESS && !line.checkpoints.empty() &&
        line.checkpoints.front().event == reached) {
        line.checkpoints.front().confirmed = true;
    }
    const std::size_t first_retired = lock.to_settle_.size();
    retire(lock, line, reached->at.number);
    // Stranded commands run after all if the connection comes back, so their memory is never freed.
    if (status == CL_DEVICE_NOT_AVAILABLE) new auto(std::exchange(lock.to_release_, {}));
    // The statuses name the cause better, but not every driver sets them.
    if (status != CL_SUCCESS && !lost_) {
        lose(status, "clWaitForEvents", reached->where);
        for (std::size_t index = first_retired; index < lock.to_settle_.size(); ++index) {
            lock.to_settle_[index].second = lost_;
        }
    }
    // It may be the last owner of a download's result.
    lock.to_release_.push_back(std::move(reached));
}

cl_int engine::poll(cl_event raw, cl_command_queue unflushed) const {
    using namespace std::chrono_literals;
    // Work is seen to end at most about a tenth late. The shortest sleep takes some 60 µs, so with cores
    // to spare there is none in the first millisecond.
    const clock::duration sleepless = traits.spin > 0us ? 1ms : 250us;
    for (const auto start = clock::now();;) {
        const cl_int status = execution_status(raw);
        if (status <= CL_COMPLETE) return status;
        if (traits.check_availability && !is_available(target)) return CL_DEVICE_NOT_AVAILABLE;
        const auto waited = clock::now() - start;
        if (unflushed && waited > 20us && clFlush(std::exchange(unflushed, nullptr)) != CL_SUCCESS)
            return status;
        if (waited > sleepless) {
            std::this_thread::sleep_for(std::min<clock::duration>(waited / 32, 2ms));
        } else if (waited > 20us) {
            // Each poll takes the driver's lock, which another thread may need for a launch.
            spin_for(waited / 64);
        }
    }
}

/// Takes note that a command has ended, and with it those of any queue that it waited for.
void engine::retire(guard& lock, queue_state& line, sequence number) {
    const std::size_t first_retired = lock.to_settle_.size();
    std::vector<point> open;
    for (point next{nullptr, number};;) {
        queue_state& ended = next.line ? *next.line : line;
        const auto let_go = [&](keep_alive kept) {
            for (auto& batched : kept.batched_events)
                lock.to_settle_.emplace_back(std::move(batched), nullptr);
            ended.pending_bytes -= kept.bytes;
            std::move(kept.objects.begin(), kept.objects.end(), std::back_inserter(lock.to_release_));
        };
        while (!ended.checkpoints.empty() && ended.checkpoints.front().number() <= next.number) {
            checkpoint& front = ended.checkpoints.front();
            const command_event& event = *front.event;
            for (cl_event raw :
                 {event.foreign_event.get(), front.confirmed ? nullptr : event.driver_event.get()}) {
                const cl_int status = raw ? execution_status(raw) : CL_COMPLETE;
                if (status < CL_COMPLETE) lose(status, "", event.where);
            }
            // A command that was aborted may have ended before its producers.
            if (!lost_) {
                for (const point& producer : front.producers) keep_latest(open, producer);
            }
            let_go(std::move(front.kept));
            lock.to_settle_.emplace_back(std::move(front.event), nullptr);
            ended.checkpoints.pop_front();
        }
        ended.completed = std::max(ended.completed, next.number);
        if (ended.completed == ended.submitted) let_go(std::exchange(ended.unmarked, {}));
        ended.flushed = std::max(ended.flushed, ended.completed);
        std::erase_if(ended.followed, [&](const point& other) {
            return other.number <= other.line->completed || ended.completed == ended.submitted;
        });
        if (ended.abandoned && !closed_) tend(lock, ended);

        if (open.empty()) break;
        next = std::move(open.back());
        open.pop_back();
    }
    for (std::size_t index = first_retired; index < lock.to_settle_.size(); ++index) {
        lock.to_settle_[index].second = lost_;
    }
}

void engine::lose(cl_int status, const char* call, site where) {
    if (lost_) return;
    lost_ = home->fail(std::make_exception_ptr(
        driver_error(status, call, where,
                     "the context is lost, because this command or one before it failed in the driver")));
}

}  // namespace cleat::detail
