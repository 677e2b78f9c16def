// The signals that watching memory needs. Once one is taken, the program's action for it is only kept here,
// so that neither the program nor a driver's compiler can displace the handler while a thread is armed.
#pragma once

#include <ucontext.h>

#include <csignal>

namespace cleat::platform::own_signals {

using Handler = void (*)(int, siginfo_t*, void*);

/// Gives the code through which handlers return.
void* take(int signal, Handler handler);
/// For a forked child.
void give_back();

/// Does what sigaction would, if the signal is taken.
bool swap_programs_action(int signal, const struct sigaction* action, struct sigaction* before);

/// For a signal that turns out to be the program's.
void pass_on(int signal, siginfo_t* info, ucontext_t& context);

/// A handler that blocked SIGSYS or SIGSEGV would die of its own system call or access, while the key is
/// denied.
void unblock_taken(struct sigaction& action);
/// Does that for all present handlers, and may also keep them off the thread's stack.
void adjust_other_handlers(bool leave_stack);

}  // namespace cleat::platform::own_signals
