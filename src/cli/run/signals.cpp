#include "cli/run/signals.hpp"

#include <algorithm>

namespace cleat::cli {

SignalQueue::SignalQueue() {
    sigfillset(&queued_);
    // Job control stops and continues cleat along with the program, and a crash must stay one.
    for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
        sigdelset(&queued_, signal);
    }
    sigprocmask(SIG_BLOCK, &queued_, &inherited_mask_);
    // If SIGCHLD came ignored, the kernel would discard the program's status.
    const struct sigaction default_action{};
    sigaction(SIGCHLD, &default_action, &inherited_child_action_);
}

SignalQueue::~SignalQueue() {
    // A second Ctrl-C during the report must not replace the exit status.
    while (wait({})) {
    }
    restore();
}

std::optional<siginfo_t> SignalQueue::wait(std::chrono::nanoseconds at_most) const {
    const auto count = std::max<std::chrono::nanoseconds::rep>(at_most.count(), 0);
    const timespec duration{count / 1'000'000'000, count % 1'000'000'000};
    siginfo_t info{};
    if (sigtimedwait(&queued_, &info, &duration) < 0) return std::nullopt;
    return info;
}

void SignalQueue::discard(int signal) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    const timespec at_once{};
    sigtimedwait(&one, nullptr, &at_once);
}

void SignalQueue::restore() const {
    sigaction(SIGCHLD, &inherited_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

bool asks_to_stop(int signal) {
    return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM ||
           signal == SIGKILL || signal == SIGALRM || signal == SIGXCPU;
}

}  // namespace cleat::cli
