#pragma once

#include <chrono>
#include <csignal>
#include <optional>

namespace cleat::cli {

/// While this lives, the signals that would end cleat are queued instead, so that it gets to report.
class SignalQueue {
public:
    SignalQueue();
    ~SignalQueue();
    SignalQueue(const SignalQueue&) = delete;
    SignalQueue& operator=(const SignalQueue&) = delete;

    /// Also returns when a child ends, with SIGCHLD.
    std::optional<siginfo_t> wait(std::chrono::nanoseconds at_most) const;

    /// Takes the signal from the queue, if it is there.
    static void discard(int signal);

    /// Puts back what cleat inherited. Safe between fork and exec.
    void restore() const;

private:
    sigset_t queued_{};
    sigset_t inherited_mask_{};
    struct sigaction inherited_child_action_{};
};

/// Whether the signal is one by which people and job schedulers end a program.
bool asks_to_stop(int signal);

}  // namespace cleat::cli
