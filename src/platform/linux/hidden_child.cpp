#include "platform/hidden_child.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <vector>

// The name that sanitizers leave alone: they take a clone for a fork.
extern "C" int __clone(int (*)(void*), void*, int, void*, ...);  // NOLINT(bugprone-reserved-identifier)

namespace cleat::platform {
namespace {

struct Errand {
    const char* program;
    int socket;
    int status = 0;
};

// These share the caller's memory, and so make nothing but system calls.

__attribute__((no_sanitize("address", "thread", "undefined"))) int become_program(void* data) {
    const auto& errand = *static_cast<Errand*>(data);
    const char* const arguments[] = {errand.program, nullptr};
    const long socket = syscall(SYS_fcntl, errand.socket, F_DUPFD, 3);
    syscall(SYS_dup3, socket, STDIN_FILENO, 0);
    syscall(SYS_dup3, socket, STDOUT_FILENO, 0);
    syscall(SYS_close_range, STDERR_FILENO, ~0U, 0);
    syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
    // Ctrl-C is for the program. Signals stay blocked up to the exec, since the handlers are the program's.
    syscall(SYS_setpgid, 0, 0);
    syscall(SYS_execve, errand.program, arguments, arguments + 1);
    return 127;
}

/// An exec makes a child an ordinary one again, so there is one in between that never execs.
__attribute__((no_sanitize("address", "thread", "undefined"))) int supervise(void* data) {
    auto& errand = *static_cast<Errand*>(data);
    alignas(16) std::array<char, 16384> stack;
    const std::array<std::uint64_t, 4> default_action{};
    syscall(SYS_rt_sigaction, SIGCHLD, default_action.data(), nullptr, sizeof(std::uint64_t));
    const int child =
        __clone(become_program, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, data);
    syscall(SYS_close_range, 0, ~0U, 0);
    if (child < 0 || syscall(SYS_wait4, child, &errand.status, 0, nullptr) < 0)
        errand.status = W_EXITCODE(127, 0);
    return 0;
}

}  // namespace

ChildOutcome run_hidden(const std::string& program, std::string_view input) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return {{}, std::string{"could not be started: "} + std::strerror(errno)};
    Errand errand{program.c_str(), ends[1]};
    std::vector<char> stack(65536);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int child = __clone(supervise, stack.data() + stack.size(), CLONE_VM, &errand);
    const int error = errno;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    close(ends[1]);

    ChildOutcome outcome;
    for (ssize_t sent = 0; child > 0 && !input.empty(); input.remove_prefix(sent)) {
        sent = TEMP_FAILURE_RETRY(send(ends[0], input.data(), input.size(), MSG_NOSIGNAL));
        if (sent < 0) break;
    }
    shutdown(ends[0], SHUT_WR);
    std::vector<char> piece(65536);
    for (ssize_t size = 0;
         child > 0 && (size = TEMP_FAILURE_RETRY(read(ends[0], piece.data(), piece.size()))) > 0;) {
        outcome.output.append(piece.data(), size);
    }
    close(ends[0]);
    if (child < 0) return {{}, std::string{"could not be started: "} + std::strerror(error)};
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, __WCLONE));
    if (WIFSIGNALED(errand.status))
        outcome.failure = WTERMSIG(errand.status) == SIGALRM ? "took too long" : "crashed on its source";
    if (WIFEXITED(errand.status) && WEXITSTATUS(errand.status) != 0)
        outcome.failure = "could not be started; run " + program + " to see why";
    return outcome;
}

}  // namespace cleat::platform
