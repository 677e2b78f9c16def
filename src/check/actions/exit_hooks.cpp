#include "check/actions/exit_hooks.hpp"

#include <unistd.h>

#include "check/actions/bounded_wait.hpp"
#include "check/actions/executor.hpp"

namespace cleat::intercept {
namespace {

struct ExitState {
    bool has_left = false;
};

/// The program's callbacks may have results to save, and more work to enqueue.
void await_callbacks(Session& session, model::Time patience) {
    const model::Model& known = session.known();
    ProcessHost& host = session.process().host;
    session.process().progress.notify_all();
    model::Time last_seen = host.now();
    BoundedWait{session, patience, false}.until([&] {
        if (known.running_callbacks > 0) last_seen = host.now();
        // Those that are left then are behind a user event.
        return known.open_callbacks == 0 ||
               host.now() - last_seen > session.process().options.short_patience_ns();
    });
}

void finish_work(Session& session) {
    if (std::exchange(session.process().notes.of<ExitState>().has_left, true) ||
        !session.thread().callback.description.empty())
        return;
    ProcessHost& host = session.process().host;
    const model::Time deadline = host.now() + session.process().options.patience_ns;
    const auto within_deadline = [&](model::Time patience) {
        return std::min(patience, deadline - std::min(deadline, host.now()));
    };
    for (bool goes_on = true; goes_on && host.now() < deadline;) {
        const std::uint64_t commands = session.known().commands;
        const bool has_callbacks = session.known().open_callbacks > 0;
        const model::Caller caller{.thread = session.thread(), .is_cleats = true};
        session.tracker().tell(rules::Leaving{caller});
        caller.plan.patience = within_deadline(caller.plan.patience);
        Executor{session, caller}.take_steps();
        if (session.process().options.mends(protocol::Fault::unfinished_at_exit))
            await_callbacks(session, within_deadline(caller.plan.patience));
        goes_on = has_callbacks && session.known().commands != commands;
    }
    session.tracker().tell(rules::Left{});
}

void on_exit_begun() {
    if (passes_through() || !is_checked_process()) return;
    Session session;
    finish_work(session);
}

void on_exit_ending(Session& session) {
    finish_work(session);
    const model::Caller caller{.thread = session.thread(), .is_cleats = true};
    session.tracker().tell(rules::Ending{caller});
    Executor{session, caller}.take_steps();
}

/// `exit` destroys its thread's objects before it runs any handler. A handler would come too late, since a
/// driver registers its own as it goes, and those run first.
void watch_main_threads_exit() {
    struct Sentinel {
        ~Sentinel() { on_exit_begun(); }
    };
    if (gettid() != getpid()) return;
    [[maybe_unused]] static thread_local Sentinel sentinel;
}

[[gnu::constructor]] void watch_exit_from_start() {
    if (given_options().mend) watch_main_threads_exit();
}

}  // namespace

void watch_exit(Session& session) {
    if (std::exchange(session.process().before_end, on_exit_ending)) return;
    session.unlocked([] {
        watch_main_threads_exit();
        // For an exit on another thread.
        std::atexit(on_exit_begun);
    });
}

}  // namespace cleat::intercept
