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
void await_callbacks(Session& session, model::Time patience, std::uint64_t commands) {
    const model::Model& known = session.known();
    ProcessHost& host = session.process().host;
    session.process().progress.notify_all();
    std::uint64_t never_due = 0;
    known.objects.for_each([&](const model::Object& object) {
        const auto* event =
            object.type == model::Type::event ? static_cast<const model::Event*>(&object) : nullptr;
        if (event && event->callbacks > 0 && (event->position.blocked() || event->position.aborted()))
            never_due += event->callbacks;
    });
    model::Time last_seen = host.now();
    BoundedWait{session, patience, false}.until([&] {
        if (known.running_callbacks > 0) last_seen = host.now();
        if (known.commands != commands && known.running_callbacks == 0) return true;
        // A driver may drop the callbacks of a failed command.
        return (known.open_callbacks <= never_due && known.running_callbacks == 0) ||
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
    // Callbacks may feed a queue for ever.
    model::Time last_round = deadline;
    for (bool goes_on = true; goes_on && host.now() < last_round;) {
        const std::uint64_t commands = session.known().commands;
        const bool has_callbacks = session.known().open_callbacks > 0;
        const model::Caller caller{.thread = session.thread(), .is_cleats = true};
        session.tracker().tell(rules::Leaving{caller});
        caller.plan.patience = within_deadline(caller.plan.patience);
        Executor{session, caller}.take_steps();
        if (has_callbacks && session.process().options.mends(protocol::Fault::unfinished_at_exit))
            await_callbacks(session, within_deadline(caller.plan.patience), commands);
        last_round = std::min(last_round, host.now() + session.process().options.short_patience_ns());
        goes_on = has_callbacks && session.known().commands != commands;
    }
    session.tracker().tell(rules::Left{});
}

void on_exit_begun() {
    if (passes_through() || !is_checked_process() || called_from_signal_handler()) return;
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
    before_exit = on_exit_begun;
    session.unlocked([] {
        watch_main_threads_exit();
        // For an exit on another thread, where a layer cannot see the call.
        std::atexit(on_exit_begun);
    });
}

}  // namespace cleat::intercept
