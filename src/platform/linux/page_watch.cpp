#include "platform/page_watch.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <span>
#include <utility>

#include "platform/cpu.hpp"
#include "platform/debugger.hpp"
#include "platform/instruction.hpp"
#include "platform/linux/watched_pages.hpp"
#include "platform/modules.hpp"
#include "platform/own_signals.hpp"
#include "platform/protection_keys.hpp"
#include "platform/stepping.hpp"

namespace cleat::platform::page_watch {
namespace {

constexpr int user_dispatch_code = 2;  // SYS_USER_DISPATCH
/// SS_AUTODISARM, without which a handler could not give the program its own stack back.
constexpr int auto_disarm = static_cast<int>(1U << 31);
constexpr std::size_t signal_stack_bytes = 8 << 20;  // The program's handlers may run on it too.
constexpr std::array needed_signals{SIGTRAP, SIGSEGV, SIGSYS};

constinit int protection_key = 0;
constinit TouchHandler on_touch = nullptr;
constinit const link_map* c_library = nullptr;
constinit Range dynamic_linker;

enum class Phase : std::uint8_t {
    stepping,
    denied,
    /// It has the key for one instruction: an access to a neighbour, or a system call.
    passing,
};

struct WatchedThread {
    volatile char syscall_selector;
    bool has_dispatch;
    bool may_be_denied;
    Phase phase;
    std::uint8_t steps_in_linker;
    void* signal_stack;
    stack_t programs_signal_stack;
    /// Those of the needed signals that the program has blocked. They are open only while it is armed.
    sigset_t blocked;
    std::uint64_t last_vector_read;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local WatchedThread self{};

bool uses_key() { return may_have_keys && protection_key != 0; }

void set_right_on_return(ucontext_t& context, bool allowed) {
    if constexpr (may_have_keys) {
        if (uses_key()) protection_keys::set_right_on_return(context, protection_key, allowed);
    }
}

void enter(Phase phase, ucontext_t& context) {
    self.phase = phase;
    set_right_on_return(context, phase != Phase::denied);
    if (phase == Phase::denied) {
        stepping::run_freely(context);
    } else {
        stepping::step(context);
    }
}

/// Until the thread's next OpenCL call.
void stand_down(ucontext_t& context) {
    set_right_on_return(context, true);
    if (!std::exchange(is_armed, false)) return;
    stepping::run_freely(context);
    context.uc_stack = self.programs_signal_stack;
    for (const int signal : needed_signals) {
        if (sigismember(&self.blocked, signal) != 0) sigaddset(&context.uc_sigmask, signal);
    }
}

void report_touch(std::uint32_t watch, bool written) {
    is_armed = false;
    on_touch(watch, written);
    is_armed = true;
}

/// Tells whether the thread can stay armed through the system call that its registers describe.
bool look_at_system_call(const ucontext_t& context) {
    const auto [number, arguments] = system_call_in(context);
    const bool fills_buffer = number == SYS_read || number == SYS_pread64 || number == SYS_recvfrom;
    const bool has_buffer =
        fills_buffer || number == SYS_write || number == SYS_pwrite64 || number == SYS_sendto;
    const iovec one{reinterpret_cast<void*>(arguments[1]), arguments[2]};
    std::span<const iovec> buffers{&one, has_buffer ? 1U : 0U};
    if ((number == SYS_writev || number == SYS_readv) && one.iov_base && one.iov_len <= IOV_MAX)
        buffers = {static_cast<const iovec*>(one.iov_base), one.iov_len};
    for (const iovec& buffer : buffers) {
        const std::uint32_t watch = buffer.iov_len != 0 ? watch_at(address_of(buffer.iov_base)) : 0;
        if (watch != 0) report_touch(watch, fills_buffer || number == SYS_readv);
    }
    // These change the thread's signals or make a thread.
#ifdef SYS_fork
    if (number == SYS_fork || number == SYS_vfork) return false;
#endif
    // With no mask, these stand in for poll, select and epoll_wait, which aarch64 lacks.
    if (number == SYS_ppoll || number == SYS_pselect6 || number == SYS_epoll_pwait ||
        number == SYS_epoll_pwait2)
        return arguments[number == SYS_ppoll ? 3 : number == SYS_pselect6 ? 5 : 4] == 0;
    const auto upsetting = {SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_rt_sigreturn, SYS_rt_sigsuspend,
                            SYS_sigaltstack,    SYS_clone,        SYS_clone3,       SYS_execve,
                            SYS_execveat,       SYS_exit,         SYS_seccomp,      SYS_prctl};
    return std::ranges::find(upsetting, number) == upsetting.end();
}

/// The C library's string functions read whole vectors, and so a little beyond a string that lies beside the
/// watched memory.
bool is_over_read(const Instruction& next, std::uint64_t address, std::uint32_t watch,
                  const ucontext_t& context) {
    constexpr std::uint64_t reach = 256;
    constexpr std::uint64_t page_size = 4096;
    if (!next.reads_vector) return false;
    const Range watched = watch != 0 ? extent_of(watch) : Range{};
    const bool runs_into_it =
        address - watched.begin < reach && watched.begin - self.last_vector_read - 1 < reach;
    // Near the end of a page they start early, so as not to cross it.
    const bool starts_early = page_size - (address % page_size) <= reach / 2 &&
                              watched.end % page_size > address % page_size &&
                              watched.end - address < reach / 2;
    if (watch == 0) self.last_vector_read = address;
    return (runs_into_it || starts_early) &&
           module_at(reinterpret_cast<const void*>(program_counter(context))) == c_library;
}

void look_at_next_instruction(ucontext_t& context) {
    const Instruction next = next_instruction(context);
    if (next.is_system_call && !look_at_system_call(context)) stand_down(context);
    for (const auto& [bytes, writes] : next.accesses) {
        if (bytes.empty()) continue;
        // One that lies only partly inside is a wide load of a neighbour, or has a mask.
        const std::uint32_t watch = watch_at(bytes.end - 1) != 0 ? watch_at(bytes.begin) : 0;
        if (!is_over_read(next, bytes.begin, watch, context) && watch != 0) report_touch(watch, writes);
    }
}

/// Binding a function at its first call takes thousands of steps, which must not use up a watch.
bool is_free_step(const ucontext_t& context) {
    constexpr unsigned steps_for_one = 16;
    return dynamic_linker.contains(program_counter(context)) && ++self.steps_in_linker % steps_for_one != 0;
}

/// Tells whether the thread is at a further instruction already, with no trap to come.
bool on_step(ucontext_t& context) {
    if (!is_armed) {
        stepping::run_freely(context);
    } else if (self.phase == Phase::stepping && (is_free_step(context) || spend_step())) {
        look_at_next_instruction(context);
        if (!is_armed) return false;
        const stepping::Step step = stepping::step(context);
        if (step != stepping::Step::impossible) return step == stepping::Step::done;
        note_gap(Gap::no_steps);
        stand_down(context);
    } else if (self.may_be_denied && spend_trap()) {
        enter(Phase::denied, context);
    } else {
        stand_down(context);
    }
    return false;
}

void on_key_fault(std::uint64_t address, bool written, ucontext_t& context) {
    // Signal handlers are denied the key without being watched.
    if (!is_armed || self.phase != Phase::denied) return set_right_on_return(context, true);
    const std::uint32_t watch = watch_at(address);
    if (!is_over_read(next_instruction(context), address, watch, context) && watch != 0) {
        report_touch(watch, written);
    } else {
        charge_neighbour(address);
    }
    enter(Phase::passing, context);
}

void on_system_call(ucontext_t& context) {
    if (look_at_system_call(context)) {
        enter(Phase::passing, context);
    } else {
        stand_down(context);
    }
}

/// Tells whether the signal came of denying the key.
bool on_denial([[maybe_unused]] int signal, [[maybe_unused]] const siginfo_t& info, ucontext_t& context) {
    if constexpr (may_have_keys) {
        if (signal == SIGSEGV && info.si_code == SEGV_PKUERR &&
            static_cast<int>(info.si_pkey) == protection_key) {
            on_key_fault(address_of(info.si_addr), protection_keys::fault_was_write(context), context);
            return true;
        }
        if (signal == SIGSYS && info.si_code == user_dispatch_code) {
            protection_keys::repeat_system_call(context, info.si_syscall);
            on_system_call(context);
            return true;
        }
    }
    return false;
}

void on_signal(int signal, siginfo_t* info, void* pointer) {
    if constexpr (may_have_keys) {
        // This thread's own variables may lie on a watched page.
        if (uses_key()) protection_keys::allow_all();
    }
    self.syscall_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    const int saved_errno = errno;
    auto& context = *static_cast<ucontext_t*>(pointer);
    if (stepping::arrive(signal, *info, context)) {
        while (on_step(context)) continue;
    } else if (!on_denial(signal, *info, context)) {
        // The program's handler may never return, and may do anything.
        stand_down(context);
        own_signals::pass_on(signal, info, context);
    }
    errno = saved_errno;
    if (is_armed && self.phase == Phase::denied) self.syscall_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

/// The thread's own stack may be watched or small, and so may one that the program has set up for signals.
bool swap_signal_stack() {
    if (!self.signal_stack) {
        void* memory = mmap(nullptr, signal_stack_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (memory == MAP_FAILED) return false;
        self.signal_stack = memory;
    }
    const stack_t stack{self.signal_stack, auto_disarm, signal_stack_bytes};
    stack_t before{};
    if (sigaltstack(&stack, &before) != 0) return false;
    if (before.ss_sp != self.signal_stack) self.programs_signal_stack = before;
    return true;
}

/// A system call would fail on a denied page, so each has to be caught and let through.
bool prepare_denial() {
    if (!any_key()) return false;
    own_signals::take(SIGSEGV, on_signal);
    void* const handler_return = own_signals::take(SIGSYS, on_signal);
    own_signals::adjust_other_handlers(any_shared_page());
    constexpr unsigned long handler_return_bytes = 16;
    self.has_dispatch =
        self.has_dispatch || prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, handler_return,
                                   handler_return_bytes, &self.syscall_selector) == 0;
    return self.has_dispatch;
}

bool prepare_thread() {
    if (!stepping::prepare_thread() || !swap_signal_stack()) {
        note_gap(Gap::no_steps);
        return false;
    }
    for (const int signal : stepping::signals()) own_signals::take(signal, on_signal);
    self.may_be_denied = prepare_denial();
    sigset_t needed;
    sigemptyset(&needed);
    for (const int signal : needed_signals) sigaddset(&needed, signal);
    pthread_sigmask(SIG_UNBLOCK, &needed, &self.blocked);
    sigandset(&self.blocked, &self.blocked, &needed);
    return true;
}

}  // namespace

void enable(TouchHandler handler, GapHandler gap_handler, [[maybe_unused]] bool may_use_keys) {
    on_touch = handler;
    note_gap = gap_handler;
    c_library = module_at(real_dlsym(RTLD_NEXT, "gnu_get_libc_version"));
    if (dl_find_object linker{}; _dl_find_object(reinterpret_cast<void*>(getauxval(AT_BASE)), &linker) == 0)
        dynamic_linker = {address_of(linker.dlfo_map_start), address_of(linker.dlfo_map_end)};
    if constexpr (may_have_keys) protection_key = may_use_keys ? protection_keys::allocate() : 0;
    is_enabled = true;
}

bool has_keys() { return uses_key(); }

std::uint32_t raise(const Region& memory, std::uint32_t site, Effort effort) {
    // A debugger would stop at each trap.
    if (!enabled() || has_debugger()) return 0;
    const std::uint32_t watch = add_watch(memory, site, effort, protection_key);
    if (any_key()) own_signals::take(SIGSEGV, on_signal);
    return watch;
}

void arm_now() {
    // This also ends the watches of a thread that cannot be armed.
    const bool has_steps = spend_step();
    if (!has_steps && !spend_trap()) return;
    const int saved_errno = errno;
    is_armed = prepare_thread();
    errno = saved_errno;
    if (!is_armed) return;
    self.phase = Phase::stepping;
    stepping::start();
}

void disarm_now() {
    is_armed = false;
    self.syscall_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    stepping::stop();
    if (uses_key()) pkey_set(protection_key, 0);
    const int saved_errno = errno;
    sigaltstack(&self.programs_signal_stack, nullptr);
    if (sigisemptyset(&self.blocked) == 0) pthread_sigmask(SIG_BLOCK, &self.blocked, nullptr);
    errno = saved_errno;
}

Unstepped::Unstepped() : was_stepping_{stepping::stop()} {}

Unstepped::~Unstepped() {
    if (was_stepping_ && is_armed && self.phase == Phase::stepping) stepping::start();
}

void restore_key() {
    if (uses_key() && pkey_get(protection_key) != 0) pkey_set(protection_key, 0);
}

void thread_ends() {
    disarm();
    stepping::thread_ends();
    if (self.signal_stack) munmap(std::exchange(self.signal_stack, nullptr), signal_stack_bytes);
}

void forked() {
    disarm();
    self.has_dispatch = false;
    remove_all_watches();
    own_signals::give_back();
}

void stop() {
    is_enabled = false;
    remove_all_watches();
}

}  // namespace cleat::platform::page_watch
