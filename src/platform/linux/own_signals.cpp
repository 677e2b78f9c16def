#include "platform/own_signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>

// The C library's own, past the checker and any sanitizer.
extern "C" int system_sigaction(int, const struct sigaction*, struct sigaction*) __asm__("__sigaction");

namespace cleat::platform::own_signals {
namespace {

constinit std::array<struct sigaction, NSIG> programs_actions{};
constinit std::array<std::atomic<bool>, NSIG> is_taken{};
/// A vforked child shares these variables, and not the handlers.
constinit std::atomic<pid_t> taker = 0;

bool is_handler(const struct sigaction& action) {
    return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

}  // namespace

void* take(int signal, Handler handler) {
    struct sigaction current{};
    system_sigaction(signal, nullptr, &current);
    if (current.sa_sigaction == handler) return reinterpret_cast<void*>(current.sa_restorer);
    programs_actions[signal] = current;
    taker = getpid();
    is_taken[signal] = true;
    current.sa_sigaction = handler;
    current.sa_flags = SA_SIGINFO | SA_ONSTACK | (current.sa_flags & SA_RESTART);
    sigfillset(&current.sa_mask);
    system_sigaction(signal, &current, nullptr);
    system_sigaction(signal, nullptr, &current);
    return reinterpret_cast<void*>(current.sa_restorer);
}

void give_back() {
    for (int signal = 1; signal < NSIG; ++signal) {
        if (is_taken[signal].exchange(false)) system_sigaction(signal, &programs_actions[signal], nullptr);
    }
}

bool swap_programs_action(int signal, const struct sigaction* action, struct sigaction* before) {
    if (signal <= 0 || signal >= NSIG || !is_taken[signal] || taker != getpid()) return false;
    const struct sigaction old = programs_actions[signal];
    if (action) programs_actions[signal] = *action;
    if (before) *before = old;
    return true;
}

void pass_on(int signal, siginfo_t* info, ucontext_t& context) {
    const struct sigaction action = programs_actions[signal];
    const bool was_sent = info->si_code <= 0;
    if (action.sa_handler == SIG_IGN && was_sent) return;
    if (!is_handler(action)) {
        const struct sigaction fatal{};
        is_taken[signal] = false;
        system_sigaction(signal, &fatal, nullptr);
        // A fault comes again by itself.
        if (signal != SIGSEGV || was_sent) raise(signal);
        return;
    }
    sigset_t mask;
    sigorset(&mask, &context.uc_sigmask, &action.sa_mask);
    if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
    if ((action.sa_flags & SA_RESETHAND) != 0) programs_actions[signal] = {};
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    if ((action.sa_flags & SA_SIGINFO) != 0) {
        action.sa_sigaction(signal, info, &context);
    } else {
        action.sa_handler(signal);
    }
}

void unblock_taken(struct sigaction& action) {
    if (!is_taken[SIGSYS] || taker != getpid()) return;
    for (const int own : {SIGSYS, SIGSEGV, SIGTRAP}) sigdelset(&action.sa_mask, own);
}

void adjust_other_handlers(bool leave_stack) {
    for (int signal = 1; signal < NSIG; ++signal) {
        struct sigaction action{};
        if (is_taken[signal] || system_sigaction(signal, nullptr, &action) != 0 || !is_handler(action))
            continue;
        const struct sigaction before = action;
        if (leave_stack) action.sa_flags |= SA_ONSTACK;
        unblock_taken(action);
        // The first word has all three.
        if (action.sa_flags != before.sa_flags || action.sa_mask.__val[0] != before.sa_mask.__val[0])
            system_sigaction(signal, &action, nullptr);
    }
}

}  // namespace cleat::platform::own_signals
