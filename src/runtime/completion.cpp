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
    if (line.has_watcher || line.checkpoints.empty() || line.checkpoints.front().number() > line.wanted)
        return;
    flush(line);
    line.has_watcher = true;
    lock.to_watch_.push_back(line.shared_from_this());
}

void engine::watch(timeline& line) {
    constexpr std::size_t farthest = 256;
    const auto next_is_wanted = [&] {
        return !line.checkpoints.empty() && line.checkpoints.front().number() <= line.wanted;
    };
    std::size_t look_ahead = 1;

    guard lock{*this};
    while (next_is_wanted()) {
        flush(line);
        const bool kept_up = advance(lock, line, line.checkpoints.front().number(), look_ahead);
        look_ahead = std::clamp<std::size_t>(kept_up ? look_ahead * 2 : look_ahead / 2, 1, farthest);
    }
    line.has_watcher = false;
    worker_pool::task_is_ending();
}

void engine::bound_backlog(guard& lock, timeline& line) {
    if (line.submitted - line.completed > line.options.backlog) [[unlikely]] {
        const sequence halfway = std::min(line.submitted - line.options.backlog / 2, line.marked());
        if (halfway > line.completed) advance(lock, line, halfway);
    }
    // The newest command is let off, so that one large transfer still returns at once.
    while (line.pending_bytes > traits.backlog_bytes && line.checkpoints.size() > 1 &&
           line.pending_bytes - line.checkpoints.back().bytes > traits.backlog_bytes) {
        advance(lock, line, line.checkpoints.front().number());
    }
}

/// Waits, outside the lock, for a command that a checkpoint covers, and retires it. If the checkpoint
/// `look_ahead` places from the front has ended too, retires all up to that and returns true.
bool engine::advance(guard& lock, timeline& line, sequence number, std::size_t look_ahead) {
    std::shared_ptr<command_event> reached = line.checkpoint_covering(number)->event;
    const bool flushed = line.flushed >= reached->at.number || flush(line) == CL_SUCCESS;
    std::shared_ptr<command_event> ahead;
    if (look_ahead > 0 && traits.can_peek && line.checkpoints.size() > 1) {
        ahead = line.checkpoints[std::min(look_ahead, line.checkpoints.size() - 1)].event;
        if (ahead->at.number > line.flushed) ahead.reset();
    }
    lock.unlock();

    const bool skipped_ahead = ahead && execution_status(ahead->driver_event.get()) == CL_COMPLETE;
    if (skipped_ahead) reached.swap(ahead);
    const cl_int status = await(reached->driver_event.get(), flushed);
    // A wait that failed does not say that the host memory is out of use.
    if (status != CL_SUCCESS) clFinish(line.native.get());
    const bool vanished = traits.check_availability && !is_available(target);

    lock.lock();
    if (vanished) lose(CL_DEVICE_NOT_AVAILABLE, "", reached->where);
    if (status != CL_SUCCESS && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        lose(status, "clWaitForEvents", reached->where);
    }
    const std::size_t first_retired = lock.to_settle_.size();
    retire(lock, line, reached->at.number);
    // The statuses name the cause better, but not every driver sets them.
    if (status != CL_SUCCESS && !lost_) {
        lose(status, "clWaitForEvents", reached->where);
        for (std::size_t index = first_retired; index < lock.to_settle_.size(); ++index) {
            lock.to_settle_[index].second = lost_;
        }
    }
    return skipped_ahead;
}

cl_int engine::await(cl_event raw, bool flushed) const {
    using namespace std::chrono_literals;
    if (traits.wait_by_polling && flushed) {
        // Short work is seen to end at once. Longer work is seen at most a sixteenth late.
        for (const auto start = clock::now(); execution_status(raw) > CL_COMPLETE;) {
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
            ended.pending_bytes -= front.bytes;
            if (front.host) lock.to_release_.push_back(std::move(front.host));
            lock.to_settle_.emplace_back(std::move(front.event), nullptr);
            ended.checkpoints.pop_front();
        }
        ended.completed = std::max(ended.completed, next.number);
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
