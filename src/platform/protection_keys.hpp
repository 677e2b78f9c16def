// A thread's right to a memory protection key. These exist only where cpu.hpp says `may_have_keys`.
#pragma once

#include <ucontext.h>

namespace cleat::platform::protection_keys {

/// 0 if the processor or the kernel has none.
int allocate();

/// Handlers start with every key denied.
void allow_all();
void set_right_on_return(ucontext_t& context, int key, bool allowed);

bool fault_was_write(const ucontext_t& context);
/// For a system call that was stopped before it began.
void repeat_system_call(ucontext_t& context, long number);

}  // namespace cleat::platform::protection_keys
