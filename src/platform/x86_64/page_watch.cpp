#include "platform/page_watch.hpp"

#include <cpuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include <array>
#include <cerrno>
#include <utility>
#include "platform/linux/watched_pages.hpp"

namespace cleat::platform::page_watch {
namespace {

constexpr std::array own_signals{SIGSEGV, SIGTRAP, SIGSYS};
constexpr greg_t trap_flag = 0x100;
constexpr greg_t write_fault = 2;
constexpr int syscall_instruction_bytes = 2;
constexpr int user_dispatch_code = 2;  // SYS_USER_DISPATCH
constexpr unsigned key_register_component = 9;
constexpr std::size_t signal_stack_bytes = 256 << 10;

constinit int protection_key = -1;
constinit TouchHandler on_touch = nullptr;
constinit unsigned key_register_offset = 0;
constinit std::array<struct sigaction, NSIG> programs_actions{};

struct WatchedThread {
    volatile char syscall_selector;
    bool prepared;
    bool stepping;
    void* signal_stack;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local WatchedThread self{};

/// Reaches the thread's key rights in the kernel's saved state, from which they are restored.
void set_rights_on_return(ucontext_t& context, bool allowed) {
    constexpr std::size_t components_offset = 512;
    auto* state = reinterpret_cast<char*>(context.uc_mcontext.fpregs);
    auto& components = *reinterpret_cast<std::uint64_t*>(state + components_offset);
    auto& rights = *reinterpret_cast<std::uint32_t*>(state + key_register_offset);
    if ((components & (1U << key_register_component)) == 0) rights = 0;
    components |= 1U << key_register_component;
    const std::uint32_t denial = static_cast<std::uint32_t>(PKEY_DISABLE_ACCESS) << (2 * protection_key);
    rights = allowed ? rights & ~denial : rights | denial;
}

void step_over(ucontext_t& context) {
    set_rights_on_return(context, true);
    context.uc_mcontext.gregs[REG_EFL] |= trap_flag;
    self.stepping = true;
}

/// Until the thread's next OpenCL call.
void stand_down(ucontext_t& context) {
    set_rights_on_return(context, true);
    is_armed = false;
}

void report_touch(std::uint32_t watch, bool written) {
    is_armed = false;
    on_touch(watch, written);
    is_armed = true;
}

void on_key_fault(const siginfo_t& info, ucontext_t& context, bool in_watched_code) {
    // Signal handlers, and threads older than the key, are denied it without being watched.
    if (!in_watched_code) {
        set_rights_on_return(context, true);
        return;
    }
    const std::uint64_t address = address_of(info.si_addr);
    if (const std::uint32_t watch = watch_at(address)) {
        report_touch(watch, (context.uc_mcontext.gregs[REG_ERR] & write_fault) != 0);
    } else {
        charge_neighbour(address);
    }
    step_over(context);
}

/// These change the thread's signals or make a thread, which a step would not survive.
bool upsets_stepping(long number) {
    const auto calls = {SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_rt_sigreturn, SYS_rt_sigsuspend,
                        SYS_sigaltstack,    SYS_clone,        SYS_clone3,       SYS_fork,
                        SYS_vfork,          SYS_execve,       SYS_execveat,     SYS_exit,
                        SYS_ppoll,          SYS_pselect6,     SYS_epoll_pwait};
    return std::ranges::find(calls, number) != calls.end();
}

void on_system_call(const siginfo_t& info, ucontext_t& context) {
    context.uc_mcontext.gregs[REG_RIP] -= syscall_instruction_bytes;
    context.uc_mcontext.gregs[REG_RAX] = info.si_syscall;
    const long number = info.si_syscall;
    const bool fills_buffer = number == SYS_read || number == SYS_pread64 || number == SYS_recvfrom;
    const bool has_buffer =
        fills_buffer || number == SYS_write || number == SYS_pwrite64 || number == SYS_sendto;
    if (has_buffer && context.uc_mcontext.gregs[REG_RDX] != 0) {
        if (const std::uint32_t watch = watch_at(context.uc_mcontext.gregs[REG_RSI]))
            report_touch(watch, fills_buffer);
    }
    if (upsets_stepping(number)) {
        stand_down(context);
    } else {
        step_over(context);
    }
}

void on_step(ucontext_t& context) {
    self.stepping = false;
    context.uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
    if (is_armed && any_watch()) {
        set_rights_on_return(context, false);
    } else {
        stand_down(context);
    }
}

void pass_on(int signal, siginfo_t* info, ucontext_t& context) {
    // The program's handler may never return, and may do anything.
    stand_down(context);
    const struct sigaction& action = programs_actions[signal];
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        sigaction(signal, &action, nullptr);
        // A fault comes again by itself.
        if (signal != SIGSEGV || info->si_code <= 0) ::raise(signal);
        return;
    }
    sigset_t mask;
    sigorset(&mask, &context.uc_sigmask, &action.sa_mask);
    if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
    if ((action.sa_flags & SA_RESETHAND) != 0) std::signal(signal, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    if ((action.sa_flags & SA_SIGINFO) != 0) {
        action.sa_sigaction(signal, info, &context);
    } else {
        action.sa_handler(signal);
    }
}

void on_signal(int signal, siginfo_t* info, void* pointer) {
    // Handlers start with every key denied, and this thread's own variables may lie on a watched page.
    asm volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory");
    self.syscall_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    const int saved_errno = errno;
    auto& context = *static_cast<ucontext_t*>(pointer);
    if (signal == SIGSEGV && info->si_code == SEGV_PKUERR &&
        static_cast<int>(info->si_pkey) == protection_key) {
        on_key_fault(*info, context, is_armed && !self.stepping);
    } else if (signal == SIGSYS && info->si_code == user_dispatch_code) {
        on_system_call(*info, context);
    } else if (signal == SIGTRAP && (context.uc_mcontext.gregs[REG_EFL] & trap_flag) != 0) {
        on_step(context);
    } else {
        pass_on(signal, info, context);
    }
    errno = saved_errno;
    if (is_armed && !self.stepping) self.syscall_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

/// The program's handlers must not run on a watched page, nor block the signals that watching needs.
void adjust_handler(int signal) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_DFL ||
        action.sa_handler == SIG_IGN)
        return;
    bool changed = (action.sa_flags & SA_ONSTACK) == 0;
    action.sa_flags |= SA_ONSTACK;
    for (const int own : own_signals) {
        changed = changed || sigismember(&action.sa_mask, own) != 0;
        sigdelset(&action.sa_mask, own);
    }
    if (changed) sigaction(signal, &action, nullptr);
}

/// Again at each arming: the program, or a driver's compiler, may have put in handlers since.
/// Gives the code through which handlers return, or null if this thread cannot be watched now.
void* take_signals() {
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    struct sigaction current{};
    for (int signal = 1; signal < NSIG; ++signal) {
        if (std::ranges::find(own_signals, signal) == own_signals.end()) adjust_handler(signal);
    }
    for (const int signal : own_signals) {
        if (sigismember(&blocked, signal) != 0) return nullptr;
        sigaction(signal, nullptr, &current);
        if (current.sa_sigaction == on_signal) continue;
        programs_actions[signal] = current;
        current.sa_sigaction = on_signal;
        current.sa_flags = SA_SIGINFO | SA_ONSTACK;
        sigfillset(&current.sa_mask);
        sigaction(signal, &current, nullptr);
        sigaction(signal, nullptr, &current);
    }
    return reinterpret_cast<void*>(current.sa_restorer);
}

bool prepare_thread(void* handler_return) {
    // The thread's own stack may be watched, and a stack that the program set up may be too small.
    if (!self.signal_stack) {
        void* memory =
            mmap(nullptr, signal_stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) return false;
        self.signal_stack = memory;
    }
    const stack_t stack{self.signal_stack, 0, signal_stack_bytes};
    if (sigaltstack(&stack, nullptr) != 0) return false;

    constexpr unsigned long handler_return_bytes = 16;
    self.prepared = self.prepared || prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, handler_return,
                                           handler_return_bytes, &self.syscall_selector) == 0;
    return self.prepared;
}

}  // namespace

void reserve(TouchHandler handler) {
    on_touch = handler;
    unsigned unused = 0;
    protection_key = pkey_alloc(0, 0);
    __get_cpuid_count(0xd, key_register_component, &unused, &key_register_offset, &unused, &unused);
    is_enabled = protection_key > 0;
}

std::uint32_t raise(const Region& memory, std::uint32_t site) {
    return enabled() ? add_watch(memory, site, protection_key) : 0;
}

void lift(std::uint32_t watch) { remove_watch(watch); }

void arm() {
    if (!any_watch() || !enabled()) return;
    const int saved_errno = errno;
    void* handler_return = take_signals();
    const bool ready = handler_return && prepare_thread(handler_return);
    errno = saved_errno;
    if (!ready) return;
    is_armed = true;
    self.syscall_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    pkey_set(protection_key, PKEY_DISABLE_ACCESS);
}

void disarm_now() {
    self.stepping = false;
    pkey_set(protection_key, 0);
    self.syscall_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    is_armed = false;
}

void thread_ends() {
    disarm();
    if (!self.signal_stack) return;
    const stack_t none{nullptr, SS_DISABLE, 0};
    sigaltstack(&none, nullptr);
    munmap(std::exchange(self.signal_stack, nullptr), signal_stack_bytes);
}

void forked() {
    disarm();
    self.prepared = false;
    remove_all_watches();
}

void stop() {
    is_enabled = false;
    remove_all_watches();
}

}  // namespace cleat::platform::page_watch
