#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "check/process/process_host.hpp"

#include "check/process/memory_budget.hpp"
#include "check/process/sites.hpp"
#include "check/repeat/launch_cache.hpp"
#include "check/rules/checker.hpp"

namespace cleat::intercept {

class Session;

/// The checker's state. It is made at the first OpenCL call, so other processes of the run pay nothing,
/// and never destroyed, since calls can come until the very end. A forked child starts a new one.
struct Process {
    Process();

    /// Covers everything here and in the model. Never held while the driver or the program runs.
    platform::SpinLock mutex;
    /// Notified after a flush, for those whom missing-flush holds back.
    std::condition_variable_any progress;
    std::uint32_t sleepers = 0;
    std::uint64_t flushes_announced = 0;

    pid_t pid;
    bool launched;  ///< By the cleat command, which reads the journal.
    protocol::Writer journal;
    ProcessHost host;
    rules::Checker checker;
    Sites sites{journal};
    const protocol::Options& options;
    model::Notes notes;                      ///< The state of the layers above.
    void (*before_end)(Session&) = nullptr;  ///< Called when the program has made its last call.
    model::ThreadId threads_seen = 0;
    std::vector<protocol::ThreadSlot*> free_slots;
    /// Their notes of released events outlast their threads.
    std::deque<rules::LaunchCache> launch_caches;
    std::vector<rules::LaunchCache*> free_launch_caches;
};

struct ThreadState {
    void begin_call() {
        ++thread.calls;
        slot->calls.store(slot->calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        driver_message.clear();
    }

    Process& process;
    protocol::ThreadSlot* slot = nullptr;
    bool owns_slot = false;
    model::Thread thread;
    StackCache stacks;
    rules::LaunchCache* launch_cache = nullptr;  ///< From its first launch.
    Entrance entrance;                           ///< Of the innermost OpenCL call.
    std::string driver_message;  ///< What the context's callback was told during the current call.
    bool must_break = false;     ///< The current call has a finding to stop at.
    bool own_call = false;       ///< The checker is asking the driver something for itself.
    /// During a trial, the calls of the program's error callback that it may never hear of.
    std::vector<std::function<void(Session&)>>* withheld_messages = nullptr;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState* this_thread_state = nullptr;

/// Set while a thread is in the checker or below it. An OpenCL call that arrives then is a call seen
/// again by another route, or the checker's or the driver's own; it is passed on unchecked.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool inside_checker = false;

/// Whether a call is to be passed on unchecked.
inline bool passes_through() { return inside_checker || has_stopped.load(std::memory_order_relaxed); }

/// Gives the thread a launch cache, unless every call has to be seen in full. Needs the lock.
void offer_launch_cache(ThreadState& state);

/// Called as a thread enters `exit`, unless the checker is only a layer.
inline constinit std::atomic<void (*)()> before_exit = nullptr;

const protocol::Options& given_options();
bool called_from_signal_handler();
/// Whether this very process has made an OpenCL call.
bool is_checked_process();

/// For _exit, which runs no exit handler.
void judge_abrupt_exit(int status);

/// Sets up the thread's state, and the process's if need be.
ThreadState& enrol_this_thread();

}  // namespace cleat::intercept
