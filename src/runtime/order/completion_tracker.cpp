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

/// The last unfinished command of each other queue that a queue's commands up to `number` wait for.
std::vector<std::shared_ptr<command_event>> producers_of(const queue_state& queue, sequence number) {
    std::vector<point> latest;
    for (const checkpoint& one : queue.checkpoints()) {
        if (one.number() > number) break;
        for (const point& producer : one.producers) keep_latest(latest, producer);
    }
    std::vector<std::shared_ptr<command_event>> events;
    for (const point& producer : latest) {
        if (!has_ended(producer))
            events.push_back(producer.queue->checkpoint_covering(producer.number)->event);
    }
    return events;
}

}  // namespace

void completion_tracker::demand(const point& at) {
    engine_lock lock{engine_};
    at.queue->want(at.number);
    tend(lock, *at.queue);
}

void completion_tracker::drive(const point& at) {
    engine_lock lock{engine_};
    if (at.number > at.queue->completed() && at.number <= at.queue->marked())
        advance(lock, *at.queue, at.number);
}

void completion_tracker::keep_an_eye_on(engine_lock& lock, const point& command) {
    queue_state& queue = *command.queue;
    if (queue.marked() < command.number && !queue.try_mark_tail(engine_)) return;
    queue.want(command.number);
    tend(lock, queue);
}

void completion_tracker::wait_until_ended(engine_lock& lock, const point& command) {
    queue_state& queue = *command.queue;
    if (command.number <= queue.completed()) return;
    if (queue.marked() < command.number) queue.mark_tail(engine_, {});
    advance(lock, queue, command.number);
}

void completion_tracker::tend(engine_lock& lock, queue_state& queue) {
    if (queue.abandoned && !queue.has_held()) {
        if (queue.completed() == queue.submitted()) {
            return engine_.forget_queue(lock, queue);
        }
        if (queue.try_mark_tail(engine_)) {
            queue.want(queue.submitted());
        } else {
            // Then the queue stays until the context drains it.
            queue.flush();
        }
    }

    // A running watcher flushes before each wait, which spares a flush for each continuation.
    if (queue.has_watcher || !queue.next_is_wanted()) return;
    if (!may_delay_flush(queue)) queue.flush();
    queue.has_watcher = true;
    lock.watch_later(queue);
}

/// A lone short command can end in less time than a flush takes, if the driver starts it without one.
/// poll() makes up for the flush if it does not.
bool completion_tracker::may_delay_flush(const queue_state& queue) const {
    return engine_.traits.starts_unflushed && engine_.traits.wait_by_polling &&
           queue.submitted() == queue.completed() + 1;
}

void completion_tracker::watch(queue_state& queue) {
    engine_lock lock{engine_};
    while (queue.next_is_wanted() || queue.batching.flowing()) {
        if (queue.batching.flowing() && !let_completions_gather(lock, queue)) continue;
        const sequence completed_before = queue.completed();
        if (queue.checkpoints().empty()) queue.try_mark_tail(engine_);
        const auto start = clock::now();
        if (queue.checkpoints().empty()) {
            drain(lock, queue);
        } else {
            if (!queue.checkpoints().front().confirmed && !may_delay_flush(queue)) queue.flush();
            advance(lock, queue, queue.checkpoints().front().number(), engine_.traits.can_peek);
        }
        if (!engine_.traits.can_peek) continue;
        queue.batching.note_round(queue.completed() - completed_before, clock::now() - start,
                                  queue.submitted() > queue.completed());
        queue.batching.judge_up_to(queue.completed());
    }
    queue.has_watcher = false;
    if (queue.spent_groups.back()) queue.spent_groups = {};
    worker_pool::task_is_ending();
}

/// The watcher's pause among short launches. Returns whether it has commands to retire or wait for now.
///
/// It keeps out of the driver while another thread is launching, since they would fight for the driver's
/// lock. That thread gives each group its event and confirms its end.
bool completion_tracker::let_completions_gather(engine_lock& lock, queue_state& queue) {
    const bool has_dried_up = queue.has_batched_events() && !queue.batching.is_being_fed(clock::now());
    if (has_dried_up && queue.next_is_wanted()) return true;

    const sequence marked_before = queue.marked();
    lock.unlock();
    std::this_thread::sleep_for(event_batching::moment);
    lock.lock();
    queue.batching.note_gathered(queue.next_is_wanted() ? queue.submitted() - queue.completed() : 0);
    if (!queue.next_is_wanted()) return false;
    if (!queue.batching.flowing() || !queue.batching.is_being_fed(clock::now())) return true;
    if (queue.checkpoints().empty()) return false;
    // One that was there before the pause, and has still not ended, may be slow.
    return queue.checkpoints().front().confirmed || queue.checkpoints().front().number() <= marked_before;
}

void completion_tracker::confirm_ended(queue_state& queue) {
    for (auto next = queue.first_unconfirmed();
         next != queue.checkpoints().end() && next->number() <= queue.flushed(); ++next) {
        cl_event raw = next->event->driver_event.get();
        if (execution_status(raw) != CL_COMPLETE || clWaitForEvents(1, &raw) != CL_SUCCESS) return;
        next->confirmed = true;
        if (next->kept.batched_events.empty() || !queue.has_watcher) continue;
        std::shift_left(queue.spent_groups.begin(), queue.spent_groups.end(), 1);
        queue.spent_groups.back() = next->event;
    }
}

/// Waits for a marker, not with clFinish: Rusticl 22's does not wait for what was flushed before.
void completion_tracker::drain(engine_lock& lock, queue_state& queue) {
    const sequence last = queue.submitted();
    if (queue.completed() == last) return;
    try {
        queue.mark_tail(engine_, {});
    } catch (const error& problem) {
        lose(problem.status(), problem.call(), {});
        lock.unlock();
        wait_out(queue.native.get());
        lock.lock();
    }
    if (queue.marked() > queue.completed()) advance(lock, queue, queue.marked());
    retire(lock, queue, last);
}

void completion_tracker::bound_backlog(engine_lock& lock, queue_state& queue) {
    if (defers_backlog) return;
    if (queue.submitted() - queue.completed() > queue.options.backlog) [[unlikely]] {
        const sequence halfway = std::min(queue.submitted() - queue.options.backlog / 2, queue.marked());
        if (halfway > queue.completed()) advance(lock, queue, halfway);
    }
    // The newest command is let off, so that one large transfer still returns at once.
    while (queue.pending_bytes() > engine_.traits.backlog_bytes && queue.checkpoints().size() > 1 &&
           queue.pending_bytes() - queue.checkpoints().back().kept.bytes > engine_.traits.backlog_bytes) {
        advance(lock, queue, queue.checkpoints().front().number());
    }
}

/// Waits, outside the lock, for a command that a checkpoint covers, and retires it. With `look_ahead`,
/// it also retires at least half of the later ones that have already ended.
void completion_tracker::advance(engine_lock& lock, queue_state& queue, sequence number, bool look_ahead) {
    if (queue.checkpoint_covering(number)->confirmed && !engine_.traits.check_availability) {
        return retire(lock, queue, std::prev(queue.first_unconfirmed())->number());
    }
    std::shared_ptr<command_event> reached = queue.checkpoint_covering(number)->event;
    const bool needs_flush = queue.flushed() < reached->at.number;
    const bool delays_flush = needs_flush && may_delay_flush(queue);
    // If the flush fails, only the driver's own wait is sure to make progress.
    const bool polls =
        (!needs_flush || delays_flush || queue.flush() == CL_SUCCESS) && engine_.traits.wait_by_polling;
    std::vector<std::shared_ptr<command_event>> farthest_first;
    for (std::size_t index = queue.checkpoints().size() - 1; look_ahead && index > 0; index /= 2) {
        const checkpoint& later = queue.checkpoints()[index];
        if (later.number() <= queue.flushed()) farthest_first.push_back(later.event);
    }
    std::vector<std::shared_ptr<command_event>> producers;
    if (engine_.traits.wait_for_producers_first) producers = producers_of(queue, reached->at.number);
    lock.unlock();

    for (const auto& producer : std::exchange(producers, {})) {
        // If it has failed, so will the wait below.
        cl_event first = producer->driver_event.get();
        clWaitForEvents(1, &first);
    }
    const auto ended = std::find_if(farthest_first.begin(), farthest_first.end(), [](const auto& later) {
        return execution_status(later->driver_event.get()) == CL_COMPLETE;
    });
    if (ended != farthest_first.end()) reached = *ended;
    farthest_first.clear();
    cl_event raw = reached->driver_event.get();
    const cl_int polled = polls ? poll(raw, delays_flush ? queue.native.get() : nullptr) : CL_QUEUED;
    // Also after polling: only this makes the results visible to the host.
    const cl_int status = polled == CL_DEVICE_NOT_AVAILABLE ? polled : clWaitForEvents(1, &raw);
    // A wait that failed does not say that the host memory is out of use.
    if (status != CL_SUCCESS) wait_out(queue.native.get());
    const bool vanished = engine_.traits.check_availability && !is_available(engine_.target);

    lock.lock();
    if (vanished) lose(CL_DEVICE_NOT_AVAILABLE, "", reached->where);
    if (status != CL_SUCCESS && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        lose(status, "clWaitForEvents", reached->where);
    }
    if (polled == CL_COMPLETE && status == CL_SUCCESS && !queue.checkpoints().empty() &&
        queue.checkpoints().front().event == reached && !queue.checkpoints().front().confirmed) {
        queue.first_unconfirmed()->confirmed = true;
    }
    const std::size_t first_retired = lock.events_to_settle();
    retire(lock, queue, reached->at.number);
    // Stranded commands run after all if the connection comes back, so their memory is never freed.
    if (status == CL_DEVICE_NOT_AVAILABLE) lock.never_release();
    // The statuses name the cause better, but not every driver sets them.
    if (status != CL_SUCCESS && !loss_) {
        lose(status, "clWaitForEvents", reached->where);
        lock.fail_events_from(first_retired, loss_);
    }
    // It may be the last owner of a download's result.
    lock.release_later(std::move(reached));
}

cl_int completion_tracker::poll(cl_event raw, cl_command_queue unflushed) const {
    using namespace std::chrono_literals;
    // Work is seen to end at most about a tenth late. The shortest sleep takes some 60 µs, so with cores
    // to spare there is none in the first millisecond.
    const clock::duration sleepless = engine_.traits.spin > 0us ? 1ms : 250us;
    for (const auto start = clock::now();;) {
        const cl_int status = execution_status(raw);
        if (status <= CL_COMPLETE) return status;
        if (engine_.traits.check_availability && !is_available(engine_.target))
            return CL_DEVICE_NOT_AVAILABLE;
        const auto waited = clock::now() - start;
        if (unflushed && waited > 20us && clFlush(std::exchange(unflushed, nullptr)) != CL_SUCCESS)
            return status;
        if (waited > sleepless) {
            std::this_thread::sleep_for(std::min<clock::duration>(waited / 32, 2ms));
        } else if (waited > longest_tight_spin) {
            // Each poll takes the driver's lock, which another thread may need for a launch.
            yield_for(waited / 64);
        }
    }
}

/// Takes note that a command has ended, and with it those of any queue that it waited for.
void completion_tracker::retire(engine_lock& lock, queue_state& queue, sequence number) {
    const std::size_t first_retired = lock.events_to_settle();
    std::vector<point> open;
    for (point next{nullptr, number};;) {
        queue_state& ended = next.queue ? *next.queue : queue;
        const auto let_go = [&](keep_alive kept) {
            for (auto& batched : kept.batched_events) lock.settle_later(std::move(batched), nullptr);
            for (auto& object : kept.objects) lock.release_later(std::move(object));
        };
        while (!ended.checkpoints().empty() && ended.checkpoints().front().number() <= next.number) {
            checkpoint front = ended.take_first_checkpoint();
            const command_event& event = *front.event;
            for (cl_event raw :
                 {event.foreign_event.get(), front.confirmed ? nullptr : event.driver_event.get()}) {
                const cl_int status = raw ? execution_status(raw) : CL_COMPLETE;
                if (status < CL_COMPLETE) lose(status, "", event.where);
            }
            // A command that was aborted may have ended before its producers.
            if (!loss_) {
                for (const point& producer : front.producers) keep_latest(open, producer);
            }
            let_go(std::move(front.kept));
            lock.settle_later(std::move(front.event), nullptr);
        }
        let_go(ended.count_completed(next.number));
        if (ended.abandoned && !engine_.is_closed()) tend(lock, ended);

        if (open.empty()) break;
        next = std::move(open.back());
        open.pop_back();
    }
    lock.fail_events_from(first_retired, loss_);
}

void completion_tracker::lose(cl_int status, const char* call, site where) {
    if (loss_) return;
    loss_ = engine_.dispatcher->fail(std::make_exception_ptr(
        driver_error(status, call, where,
                     "the context is lost, because this command or one before it failed in the driver")));
}

}  // namespace cleat::detail
