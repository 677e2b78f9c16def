#include "check/actions/delayed_callbacks.hpp"

#include <algorithm>
#include <csignal>
#include <thread>

namespace cleat::intercept {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_delivering_thread = false;

constexpr model::Time tick_ns = 50'000'000;
constexpr model::Time longest_idle_ns = 500'000'000;
constexpr model::Time longest_catch_up_ns = 200'000'000;
/// After this, a callback no longer holds up those of other queues.
constexpr model::Time longest_delivery_ns = 200'000'000;

/// Whether the program may take the command for pending, though a repair may have ended it.
bool may_have_ended_early(const Session& session, const model::Position& command) {
    if (!command || command.at.synchronized()) return false;
    // A poll says "complete" after a repair's wait, where the program has never seen that before.
    const model::Queue* queue = session.known().queue_of(command.at);
    return !command.at.seen_complete() || (queue && command.at.command.seq <= queue->finished_on_device);
}

/// The driver calls back sooner than the program expects, and on the program's own thread. That may hold a
/// lock which the callback needs.
bool is_brought_forward(const Session& session, const model::Callback& callback) {
    if (!session.process().options.mend || !session.nested()) return false;
    const char* call = session.state().entrance.call;
    return session.state().own_call ||
           (call && call == std::string_view{"clSetEventCallback"} && !callback.event->user_event &&
            may_have_ended_early(session, callback.event->position));
}

/// The same for a destructor callback, which any call can set off.
bool is_brought_forward(const Session& session, std::span<const model::Position> commands) {
    return session.process().options.mend && session.nested() &&
           session.thread().callback.description.empty() &&
           std::ranges::any_of(commands,
                               [&](const auto& command) { return may_have_ended_early(session, command); });
}

}  // namespace

bool DelayedCallbacks::is_next_of_its_queue(const Ready& ready) const {
    return std::ranges::none_of(in_delivery_,
                                [&](const auto& running) { return running.second.queue == ready.queue; });
}

std::map<DelayedCallbacks::Turn, DelayedCallbacks::Ready>::iterator DelayedCallbacks::find_due(
    model::Time now) {
    const auto is_recent = [&](const auto& running) {
        return now < running.second.began + longest_delivery_ns;
    };
    if (std::ranges::any_of(in_delivery_, is_recent)) return ready_.end();
    return std::ranges::find_if(ready_,
                                [&](const auto& ready) { return is_next_of_its_queue(ready.second); });
}

void DelayedCallbacks::start(const Session& session) {
    if (free_threads_ > 0 || (ready_.empty() && session.process().checker.holds.empty())) return;
    ++free_threads_;
    // The program's signals are not for this thread, except those that its callbacks raise.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    std::thread{[this] { run(); }}.detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void DelayedCallbacks::callback_set(const Session& session) { start(session); }

void DelayedCallbacks::make_ready(const Session& session, Turn turn, const model::Position& command,
                                  Delivery delivery) {
    ready_.emplace(turn, Ready{command ? command.at.chain->queue().number : 0, std::move(delivery)});
    session.process().progress.notify_all();
    start(session);
}

void DelayedCallbacks::take_released(const Session& session) {
    for (const auto& callback : session.process().checker.holds.take_released()) {
        if (auto parked = held_.extract(callback.get()))
            make_ready(session, parked.mapped().turn, callback->event->position,
                       std::move(parked.mapped().delivery));
    }
}

void DelayedCallbacks::deliver(Session& session, const model::Ref<model::Callback>& callback, cl_event event,
                               cl_int status, const Delivery& delivery) {
    const rules::CallbackHolds& holds = session.process().checker.holds;
    take_released(session);
    const bool is_held = status == CL_COMPLETE && holds.holds(*callback);
    const bool is_behind_others = status == CL_COMPLETE && is_busy() && !session.nested();
    if (!is_held && !is_behind_others && (status < CL_COMPLETE || !is_brought_forward(session, *callback)))
        return delivery(session);

    const Turn turn = ++turns_;
    // The program's callback is promised a live event.
    session.ask_driver([&] { return clRetainEvent(event); });
    Delivery with_release = [delivery, event](Session& later) {
        delivery(later);
        later.ask_driver([&] { return clReleaseEvent(event); });
    };
    if (is_held && holds.holds(*callback)) {
        held_.emplace(callback.get(), Parked{turn, callback, std::move(with_release)});
    } else {
        make_ready(session, turn, callback->event->position, std::move(with_release));
    }
}

void DelayedCallbacks::deliver_after(Session& session, std::span<const model::Position> commands,
                                     const Delivery& delivery) {
    for (const auto& [callback, parked] : held_) {
        const model::Point& own = callback->event->position.at;
        if (std::ranges::any_of(commands,
                                [&](const model::Position& command) { return command.follows(own); })) {
            session.process().checker.holds.release(*callback);
        }
    }
    take_released(session);
    let_catch_up(session);
    const bool in_own_delivery = ready_.empty() && is_delivering_thread;
    const bool is_first = ready_.empty() && in_delivery_.empty();
    if ((is_first && !is_brought_forward(session, commands)) || in_own_delivery) return delivery(session);
    make_ready(session, ++turns_, commands.back(), delivery);
}

void DelayedCallbacks::let_catch_up(Session& session) {
    take_released(session);
    if (!is_busy() || !session.thread().callback.description.empty() || is_delivering_thread) return;
    const model::Time deadline = session.process().host.now() + longest_catch_up_ns;
    // Those parked later are not this wait's concern, and must not keep it.
    const Turn last = turns_;
    const auto is_behind = [&] {
        return (!in_delivery_.empty() && in_delivery_.begin()->first <= last) ||
               (!ready_.empty() && ready_.begin()->first <= last);
    };
    while (!stuck_ && is_behind()) {
        stuck_ = session.process().host.now() >= deadline;
        if (!stuck_) session.sleep_until(deadline);
    }
}

void DelayedCallbacks::run() {
    pthread_setname_np(pthread_self(), "cleat-callbacks");
    is_delivering_thread = true;
    Session session;
    const rules::CallbackHolds& holds = session.process().checker.holds;
    model::Time last_busy = session.process().host.now();
    for (model::Time next_tick = 0;;) {
        const model::Time now = session.process().host.now();
        if (now >= next_tick) {
            if (!holds.empty()) session.tracker().progress.tick();
            next_tick = now + tick_ns;
        }
        take_released(session);
        if (!holds.empty() || !ready_.empty()) last_busy = now;
        if (now - last_busy >= longest_idle_ns) break;
        const auto due = find_due(now);
        if (due == ready_.end()) {
            session.sleep_until(next_tick);
            continue;
        }
        const auto next = ready_.extract(due);
        in_delivery_[next.key()] = {next.mapped().queue, now};
        --free_threads_;
        start(session);
        next.mapped().delivery(session);
        ++free_threads_;
        in_delivery_.erase(next.key());
        stuck_ = false;
        session.process().progress.notify_all();
    }
    --free_threads_;
}

}  // namespace cleat::intercept
