#include "check/actions/delayed_callbacks.hpp"

#include <algorithm>
#include <csignal>
#include <thread>

#include "check/process/session.hpp"

namespace cleat::intercept {
namespace {

constexpr model::Time tick_ns = 50'000'000;
constexpr model::Time longest_idle_ns = 500'000'000;
constexpr model::Time longest_catch_up_ns = 200'000'000;

bool is_released(const std::unique_ptr<EventCallback>& callback) { return !callback->observer->held; }

}  // namespace

void EventCallback::deliver(Session& session) const {
    session.checker().observer_called(session.thread(), *observer, status);
    session.call_back({"an event callback", true, observer->site, observer->event.get()},
                      [&] { function(event, status, data); });
    session.checker().observer_returned(session.thread(), *observer);
}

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

bool DelayedCallbacks::busy() const {
    return !stuck_ && (in_delivery_ || (!parked_.empty() && is_released(parked_.front())));
}

void DelayedCallbacks::park(Session& session, std::unique_ptr<EventCallback> callback) {
    // The program's callback is promised a live event.
    session.ask_driver([&] { return clRetainEvent(callback->event); });
    if (is_released(callback)) session.process().progress.notify_all();
    parked_.push_back(std::move(callback));
    start();
}

void DelayedCallbacks::let_catch_up(Session& session) {
    if ((!in_delivery_ && parked_.empty()) || !session.thread().callback.description.empty()) return;
    const model::Time deadline = session.process().host.now() + longest_catch_up_ns;
    // Those parked later are not this wait's concern, and must not keep it.
    std::vector<model::Ref<rules::Observer>> awaited;
    for (const auto& callback : parked_) {
        if (is_released(callback)) awaited.push_back(callback->observer);
    }
    if (in_delivery_) awaited.push_back(in_delivery_);
    while (!stuck_ && !std::ranges::all_of(awaited, &rules::Observer::returned)) {
        stuck_ = session.process().host.now() >= deadline;
        if (!stuck_) session.sleep_until(deadline);
    }
}

void DelayedCallbacks::deliver_released(Session& session) {
    for (auto next = parked_.begin(); next != parked_.end();) {
        if (!is_released(*next)) {
            ++next;
            continue;
        }
        const std::unique_ptr<EventCallback> callback = std::move(*next);
        parked_.erase(next);
        in_delivery_ = callback->observer;
        callback->deliver(session);
        session.ask_driver([&] { return clReleaseEvent(callback->event); });
        in_delivery_ = nullptr;
        stuck_ = false;
        next = parked_.begin();
        session.process().progress.notify_all();
    }
}

void DelayedCallbacks::run() {
    pthread_setname_np(pthread_self(), "cleat-courier");
    Session session;
    model::Time last_busy = session.process().host.now();
    for (;;) {
        const bool holding = session.checker().flushes.expire();
        deliver_released(session);
        const model::Time now = session.process().host.now();
        if (holding || !parked_.empty() || session.checker().flushes.expire()) last_busy = now;
        if (now - last_busy >= longest_idle_ns) break;
        if (std::ranges::none_of(parked_, is_released)) session.sleep_until(now + tick_ns);
    }
    running_ = false;
}

}  // namespace cleat::intercept
