#pragma once

#include "check/model/cause.hpp"
#include "check/process/late_frees.hpp"
#include "check/process/process.hpp"
#include "platform/page_watch.hpp"

namespace cleat::intercept {

class Session;

/// Keeps a call's arguments at hand, so that a failure can be explained. Until then it costs a few stores.
struct Explainer {
    model::Cause (*explain)(Session& session, std::int32_t code, const model::Command* command,
                            const void* arguments);
    const void* arguments;
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local const Explainer* this_calls_explainer =
    nullptr;

/// A thread's stay in the checker. It holds the process's lock, except while the driver or the
/// program runs. Whatever holds a model::Ref must be declared after it, to end while it is locked.
class Session {
public:
    Session()
        : was_inside_{enter()},
          state_{this_thread_state ? *this_thread_state : enrol_this_thread()},
          lock_{state_.process.mutex} {
        if (has_late_frees.load(std::memory_order_relaxed)) judge_late_frees(process());
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() {
        if (must_shrink.load(std::memory_order_relaxed)) shrink();
        if (lock_) unlock();
        inside_checker = was_inside_;
        if (was_armed_) page_watch::arm();
    }

    ThreadState& state() const { return state_; }
    model::Thread& thread() const { return state_.thread; }
    Process& process() const { return state_.process; }
    rules::Tracker& tracker() const { return state_.process.checker.tracker; }
    const model::Model& known() const { return state_.process.checker.model; }
    /// Whether the thread came here from inside one of its own OpenCL calls.
    bool nested() const { return was_inside_; }

    /// For the call that the thread is in. It lets go of the lock meanwhile.
    [[gnu::cold]] model::Cause why_failed(std::int32_t code, const model::Command* command = nullptr);

    model::SiteId site_of(Entrance entrance) {
        const model::SiteId known = state_.stacks.find(entrance);
        const model::SiteId native = known != 0 ? known : new_site(entrance);
        return python::present() ? with_python_lines(native, return_address(entrance.frame)) : native;
    }
    model::SiteId with_python_lines(model::SiteId native, std::uintptr_t caller);

    void lock() {
        if (!lock_) lock_.lock();
    }
    void unlock() {
        if (process().flushes_announced != known().flushes) announce_flushes();
        lock_.unlock();
        if (state_.must_break) take_break();
    }

    template <class Action>
    auto unlocked(Action&& action) {
        const Relock relock{*this};
        unlock();
        return action();
    }

    /// Runs the checker's own OpenCL calls, of which the program's error callback hears nothing.
    template <class Action>
    auto ask_driver(Action&& action) {
        const Setting own{state_.own_call, true};
        return unlocked(action);
    }

    /// Runs one of the program's callbacks.
    template <class Action>
    void call_back(model::CallbackScope scope, Action&& action) {
        const Setting in_callback{state_.thread.callback, scope};
        const Setting not_own{state_.own_call, false};
        unlocked([&] {
            const Setting outside{inside_checker, false};
            action();
            // The driver goes on from here.
            page_watch::disarm();
        });
    }

    /// Sleeps until then, or until the process's `progress` is notified.
    void sleep_until(model::Time time);

    /// Gives a variable a value for one scope.
    template <class T>
    struct Setting {
        Setting(T& its_variable, T value)
            : variable{its_variable}, before{std::exchange(its_variable, value)} {}
        Setting(const Setting&) = delete;
        Setting& operator=(const Setting&) = delete;
        ~Setting() { variable = before; }
        T& variable;
        T before;
    };

protected:
    bool was_armed_ = false;

private:
    struct Relock {
        Session& session;
        ~Relock() { session.lock(); }
    };

    bool enter() {
        was_armed_ = page_watch::disarm();
        return std::exchange(inside_checker, true);
    }
    [[gnu::cold]] model::SiteId new_site(Entrance entrance);

    void announce_flushes();
    [[gnu::cold]] void take_break();
    [[gnu::cold]] void shrink();

    bool was_inside_;
    ThreadState& state_;
    std::unique_lock<platform::SpinLock> lock_;
};

}  // namespace cleat::intercept
