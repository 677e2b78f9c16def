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

void command_event::demand() { owner->demand(at); }
void command_event::drive() { owner->drive(at); }
prerequisites command_event::needs() { return owner->prerequisites_of(at); }
cl_event command_event::native(site caller) { return owner->export_event(*this, caller); }

cl_event command_event::timed_event(site caller) {
    if (!at.line->options.profiling) refuse("times need a queue made with {.profiling = true}", caller);
    return foreign_event ? foreign_event.get() : driver_event.get();
}

cl_event engine::export_event(const command_event& observer, site where) {
    const guard lock{*this};
    if (observer.skipped) observer.skipped->rethrow();
    if (!observer.driver_event) refuse("the command is held, so the driver has no event for it yet", where);
    check(flush(*observer.at.line), "clFlush", where);
    return observer.driver_event.get();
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
    line.abandoned = true;
    if (!closed_) tend(lock, line);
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
        try {
            mark_tail(line, {});
            line.wanted = line.submitted;
        } catch (const error&) {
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
    // In a stream of short commands, waking for each costs more than running it. So after a few such
    // wake-ups in a row, completions are left to gather for a moment.
    constexpr std::chrono::microseconds moment{100};
    constexpr int stream_length = 4;

    guard lock{*this};
    while (line.next_is_wanted()) {
        flush(line);
        if (line.hasty_wakeups >= stream_length && traits.can_peek) {
            lock.unlock();
            std::this_thread::sleep_for(moment);
            lock.lock();
            if (!line.next_is_wanted()) break;
            flush(line);
        }
        const auto waited = advance(lock, line, line.checkpoints.front().number(), traits.can_peek);
        const bool in_stream = waited < moment && line.submitted > line.completed;
        line.hasty_wakeups = in_stream ? std::min(line.hasty_wakeups + 1, stream_length) : 0;
    }
    line.has_watcher = false;
    worker_pool::task_is_ending();
}

/// Waits for a marker, not with clFinish: Rusticl 22's does not wait for what was flushed before.
void engine::drain(guard& lock, timeline& line) {
    if (line.completed == line.submitted) return;
    try {
        mark_tail(line, {});
    } catch (const error& problem) {
        lose(problem.status(), problem.call(), {});
        lock.unlock();
        wait_out(line.native.get());
        lock.lock();
    }
    if (line.marked() > line.completed) advance(lock, line, line.marked());
    retire(lock, line, line.submitted);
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
/// it also retires at least half of the later ones that have already ended. Returns how long it waited.
clock::duration engine::advance(guard& lock, timeline& line, sequence number, bool look_ahead) {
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
    const auto start = clock::now();
    const cl_int status = await(reached->driver_event.get(), flushed);
    const auto waited = clock::now() - start;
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
    return waited;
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
        const auto let_go = [&](cargo kept) {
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
