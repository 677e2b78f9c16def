// Stands in front of the calls that would displace the checker's signal handlers, or skip its exit handler.
#include <dlfcn.h>

#include "check/process/opencl.hpp"
#include "check/process/process.hpp"
#include "platform/modules.hpp"
#include "platform/own_signals.hpp"

namespace cleat::intercept {
namespace {

/// A sanitizer may call before the checker's constructors have run.
template <class F>
F* next_function(std::atomic<F*>& known, const char* name) {
    if (!known) known = reinterpret_cast<F*>(platform::real_dlsym(RTLD_NEXT, name));
    return known;
}

constinit std::atomic<int (*)(int, const struct sigaction*, struct sigaction*) noexcept> next_sigaction =
    nullptr;
constinit std::atomic<sighandler_t (*)(int, sighandler_t) noexcept> next_signal = nullptr;
constinit std::atomic<void (*)(int)> next_exit = nullptr;
constinit std::atomic<void (*)(int)> next_orderly_exit = nullptr;
constinit std::atomic<void (*)(int)> next_quick_exit = nullptr;

// A signal handler or a vforked child could not look them up.
[[gnu::constructor]] void find_next_functions() {
    next_function(next_sigaction, "sigaction");
    next_function(next_signal, "signal");
    next_function(next_exit, "_exit");
    next_function(next_orderly_exit, "exit");
    next_function(next_quick_exit, "quick_exit");
}

[[noreturn]] void exit_at_once(int status) {
    judge_abrupt_exit(status);
    next_function(next_exit, "_exit")(status);
    __builtin_unreachable();
}

}  // namespace

CLEAT_EXPORT int sigaction(int number, const struct ::sigaction* action,
                           struct ::sigaction* before) noexcept {
    if (platform::own_signals::swap_programs_action(number, action, before)) return 0;
    if (!action) return next_function(next_sigaction, "sigaction")(number, action, before);
    struct ::sigaction adjusted = *action;
    platform::own_signals::unblock_taken(adjusted);
    return next_function(next_sigaction, "sigaction")(number, &adjusted, before);
}

CLEAT_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
    struct ::sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    if (platform::own_signals::swap_programs_action(number, &action, &action)) return action.sa_handler;
    return next_function(next_signal, "signal")(number, handler);
}

CLEAT_EXPORT void exit(int status) noexcept {
    if (const auto hook = before_exit.load(std::memory_order_acquire)) hook();
    next_function(next_orderly_exit, "exit")(status);
    __builtin_unreachable();
}

CLEAT_EXPORT void quick_exit(int status) noexcept {
    if (const auto hook = before_exit.load(std::memory_order_acquire)) hook();
    next_function(next_quick_exit, "quick_exit")(status);
    __builtin_unreachable();
}

// NOLINTBEGIN(bugprone-reserved-identifier): the C library's names.
CLEAT_EXPORT void _exit(int status) { exit_at_once(status); }
CLEAT_EXPORT void _Exit(int status) noexcept { exit_at_once(status); }
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace cleat::intercept
