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
    : event_state(runner->home), owner(std::move(runner)), at(std::move(position)), where(caller) {}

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
    timeline& line = *observer.at.line;
    const sequence number = observer.at.number;
    if (number > line.submitted) refuse("the command is held, so the driver has no event for it yet", where);
    if (!observer.driver_event && number > line.completed) {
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

void engine::abandon_queue(timeline& line) noexcept {
    guard lock{*this};
    for (timeline* part : {line.lanes[0].get(), line.lanes[1].get(), &line}) {
        if (!part) continue;
        part->abandoned = true;
        if (!closed_) tend(lock, *part);
    }
}

/// Starts a watcher if one is needed, and forgets an abandoned queue once it is done.
void engine::tend(guard& lock, timeline& line) {
    if (line.abandoned && line.held.empty()) {
        if (line.completed == line.submitted) {
            lock.to_release_.push_back(line.shared_from_this());
            if (last_kernel_.line.get() == &line) last_kernel_ = {};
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
    flush(line);
    line.has_watcher = true;
    lock.to_watch_.push_back(line.shared_from_this());
}

void engine::watch(timeline& line) {
    guard lock{*this};
    while (line.next_is_wanted() || line.stream.flowing()) {
        const sequence completed_before = line.completed;
        if (line.checkpoints.empty()) try_mark_tail(line);
        flush(line);
        if (line.stream.flowing()) {
            lock.unlock();
            std::this_thread::sleep_for(launch_stream::moment);
            lock.lock();
            if (!line.next_is_wanted()) break;
        }
        const auto start = clock::now();
        if (line.checkpoints.empty()) {
            drain(lock, line);
        } else {
            advance(lock, line, line.checkpoints.front().number(), traits.can_peek);
        }
        if (!traits.can_peek) continue;
        line.stream.note_round(line.completed - completed_before, clock::now() - start,
                               line.submitted > line.completed);
        line.stream.judge_up_to(line.completed);
    }
    if (line.stream.flowing()) line.stream.end();
    line.has_watcher = false;
    worker_pool::task_is_ending();
}

/// Waits for a marker, not with clFinish: Rusticl 22's does not wait for what was flushed before.
void engine::drain(guard& lock, timeline& line) {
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

void engine::bound_backlog(guard& lock, timeline& line) {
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
void engine::advance(guard& lock, timeline& line, sequence number, bool look_ahead) {
    std::shared_ptr<command_event> reached = line.checkpoint_covering(number)->event;
    const bool flushed = line.flushed >= reached->at.number || flush(line) == CL_SUCCESS;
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
    const cl_int status = await(reached->driver_event.get(), flushed);
    // A wait that failed does not say that the host memory is out of use.
    if (status != CL_SUCCESS) wait_out(line.native.get());
    const bool vanished = traits.check_availability && !is_available(target);

    lock.lock();
    if (vanished) lose(CL_DEVICE_NOT_AVAILABLE, "", reached->where);
    if (status != CL_SUCCESS && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        lose(status, "clWaitForEvents", reached->where);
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

cl_int engine::await(cl_event raw, bool flushed) const {
    using namespace std::chrono_literals;
    if (traits.wait_by_polling && flushed) {
        // Short work is seen to end at once. Longer work is seen at most a sixteenth late.
        for (const auto start = clock::now(); execution_status(raw) > CL_COMPLETE;) {
            if (traits.check_availability && !is_available(target)) return CL_DEVICE_NOT_AVAILABLE;
            const auto waited = clock::now() - start;
            if (waited > 250us) std::this_thread::sleep_for(std::min<clock::duration>(waited / 16, 2ms));
        }
    }
    // Also after polling: only this makes the results visible to the host.
    return clWaitForEvents(1, &raw);
}

/// Takes note that a command has ended, and with it those of any queue that it waited for.
void engine::retire(guard& lock, timeline& line, sequence number) {
    const std::size_t first_retired = lock.to_settle_.size();
    std::vector<point> open;
    for (point next{line.shared_from_this(), number};;) {
        timeline& ended = *next.line;
        const auto let_go = [&](cargo kept, const std::shared_ptr<command_event>& stand_in) {
            for (auto& rider : kept.riders) {
                rider->stand_in = stand_in;
                lock.to_settle_.emplace_back(std::move(rider), nullptr);
            }
            ended.pending_bytes -= kept.bytes;
            std::move(kept.objects.begin(), kept.objects.end(), std::back_inserter(lock.to_release_));
        };
        while (!ended.checkpoints.empty() && ended.checkpoints.front().number() <= next.number) {
            checkpoint& front = ended.checkpoints.front();
            const command_event& event = *front.event;
            for (const owned<cl_event>* raw : {&event.foreign_event, &event.driver_event}) {
                const cl_int status = *raw ? execution_status(raw->get()) : CL_COMPLETE;
                if (status < CL_COMPLETE) lose(status, "", event.where);
            }
            // A command that was aborted may have ended before its producers.
            if (!lost_) {
                for (const point& producer : front.producers) keep_latest(open, producer);
            }
            let_go(std::move(front.kept), front.event);
            lock.to_settle_.emplace_back(std::move(front.event), nullptr);
            ended.checkpoints.pop_front();
        }
        ended.completed = std::max(ended.completed, next.number);
        if (ended.completed == ended.submitted) let_go(std::exchange(ended.unmarked, {}), nullptr);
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
