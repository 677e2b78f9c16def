// Takes a thread through its code one instruction at a time, with a SIGTRAP after each. The functions with a
// context are for that signal's handler, and act when it returns.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstdint>
#include <span>

namespace cleat::platform::stepping {

/// The signals whose handler has to call `arrive` first.
std::span<const int> signals();

/// False if the system does not let this thread step.
bool prepare_thread();
void thread_ends();

void start();
/// False if the thread is known not to have been stepping, as in a signal handler of the program's.
bool stop();

/// Puts the context at the program's own next instruction. Tells whether the signal marks the end of a step.
bool arrive(int signal, const siginfo_t& info, ucontext_t& context);

enum class Step : std::uint8_t {
    /// A trap follows, unless the instruction belongs to `stop`.
    begun,
    /// The instruction has been carried out in the context itself.
    done,
    impossible,
};
Step step(ucontext_t& context);
void run_freely(ucontext_t& context);

}  // namespace cleat::platform::stepping
