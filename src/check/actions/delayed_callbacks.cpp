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

/// A repair has ended the command sooner than the program expects, and the driver calls back on the program's
/// own thread. That may hold a lock which the callback needs.
bool is_brought_forward(const Session& session, const model::Callback& callback) {
    if (!session.process().options.mend || !session.nested()) return false;
    const model::Position& command = callback.event->position;
    const char* call = session.state().entrance.call;
    return session.state().own_call || (call && call == std::string_view{"clSetEventCallback"} && command &&
                                        !callback.event->user_event && !command.at.seen_complete());
}

}  // namespace

void DelayedCallbacks::start() {
    if (std::exchange(running_, true)) return;
    // The program's signals are not for this thread, except those that its callbacks raise.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    std::thread{[this] { run(); }}.detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void DelayedCallbacks::callback_set(const Session& session) {
    if (!session.process().checker.holds.empty()) start();
}

void DelayedCallbacks::make_ready(const Session& session, Turn turn, Delivery delivery) {
    ready_.emplace(turn, std::move(delivery));
    session.process().progress.notify_all();
    start();
}

void DelayedCallbacks::take_released(const Session& session) {
    for (const auto& callback : session.process().checker.holds.take_released()) {
        if (auto parked = held_.extract(callback.get()))
            make_ready(session, parked.mapped().turn, std::move(parked.mapped().delivery));
    }
}

void DelayedCallbacks::deliver(Session& session, const model::Ref<model::Callback>& callback, cl_event event,
                               cl_int status, const Delivery& delivery) {
    const rules::CallbackHolds& holds = session.process().checker.holds;
    take_released(session);
    if (status != CL_COMPLETE || !(holds.holds(*callback) || (is_busy() && !session.nested()) ||
                                   is_brought_forward(session, *callback)))
        return delivery(session);

    const Turn turn = ++turns_;
    // The program's callback is promised a live event.
    session.ask_driver([&] { return clRetainEvent(event); });
    Delivery with_release = [delivery, event](Session& later) {
        delivery(later);
        later.ask_driver([&] { return clReleaseEvent(event); });
    };
    if (holds.holds(*callback)) {
        held_.emplace(callback.get(), Parked{turn, callback, std::move(with_release)});
    } else {
        make_ready(session, turn, std::move(with_release));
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
    if ((ready_.empty() && in_delivery_ == 0) || in_own_delivery) return delivery(session);
    make_ready(session, ++turns_, delivery);
}

void DelayedCallbacks::let_catch_up(Session& session) {
    take_released(session);
    if (!is_busy() || !session.thread().callback.description.empty() || is_delivering_thread) return;
    const model::Time deadline = session.process().host.now() + longest_catch_up_ns;
    // Those parked later are not this wait's concern, and must not keep it.
    const Turn last = turns_;
    const auto is_behind = [&] {
        return (in_delivery_ != 0 && in_delivery_ <= last) ||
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
        if (ready_.empty()) {
            session.sleep_until(next_tick);
            continue;
        }
        const auto next = ready_.extract(ready_.begin());
        in_delivery_ = next.key();
        next.mapped()(session);
        in_delivery_ = 0;
        stuck_ = false;
        session.process().progress.notify_all();
    }
    running_ = false;
}

}  // namespace cleat::intercept
