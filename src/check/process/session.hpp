#pragma once

#include "check/process/guard.hpp"
#include "check/process/process.hpp"

namespace cleat::intercept {

/// A thread's stay in the checker. It holds the process's lock, except while the driver or the
/// program runs. Whatever holds a model::Ref must be declared after it, to end while it is locked.
class Session {
public:
    Session()
        : was_inside_{enter()},
          state_{this_thread_state ? *this_thread_state : enrol_this_thread()},
          lock_{state_.process.mutex} {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() {
        if (lock_) unlock();
        inside_checker = was_inside_;
        if (was_armed_) guard::arm();
    }

    ThreadState& state() const { return state_; }
    model::Thread& thread() const { return state_.thread; }
    Process& process() const { return state_.process; }
    rules::Checker& checker() const { return state_.process.checker; }
    /// Whether the thread came here from inside one of its own OpenCL calls.
    bool nested() const { return was_inside_; }

    std::string take_driver_message() const { return std::exchange(state_.driver_message, {}); }

    model::SiteId site_of(Entrance entrance) {
        const model::SiteId known = state_.stacks.find(entrance);
        const model::SiteId native = known != 0 ? known : new_site(entrance);
        return python::present() ? with_python_lines(native, entrance) : native;
    }

    void lock() {
        if (!lock_) lock_.lock();
    }
    void unlock() {
        if (process().flushes_announced != checker().flush_count()) announce_flushes();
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
        });
    }

    /// Sleeps until then, or until the process's `progress` is notified.
    void sleep_until(model::Time time);

protected:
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

    bool was_armed_ = false;

private:
    struct Relock {
        Session& session;
        ~Relock() { session.lock(); }
    };

    bool enter() {
        was_armed_ = guard::disarm();
        return std::exchange(inside_checker, true);
    }
    [[gnu::cold]] model::SiteId new_site(Entrance entrance);
    model::SiteId with_python_lines(model::SiteId native, Entrance entrance);
    void announce_flushes();
    [[gnu::cold]] void take_break();

    bool was_inside_;
    ThreadState& state_;
    std::unique_lock<platform::SpinLock> lock_;
};

/// One OpenCL call of the program's.
class Call : public Session {
public:
    explicit Call(Entrance entrance)
        : caller{thread(), site_of(entrance)}, entrance_{state().entrance, entrance} {
        state().begin_call();
        // Callbacks run on the driver's threads, which are not ours to guard.
        was_armed_ = guard::enabled() && thread().callback.description.empty();
    }

    bool refused() {
        if (caller.refusal != 0) checker().failures.refused();
        return caller.refusal != 0;
    }

    /// Reports a failure that no retry can excuse. Gives the code back.
    std::int32_t result(std::int32_t code) {
        if (code == 0) return code;
        lock();
        checker().failures.call_failed(caller, code, take_driver_message());
        return code;
    }

    model::Caller caller;

private:
    Setting<Entrance> entrance_;
};

}  // namespace cleat::intercept
