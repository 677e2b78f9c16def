#include "cli/run/signal_witness.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

#include "cli/failure.hpp"
#include "cli/io/files.hpp"

namespace cleat::cli {
namespace {

// A service manager signals a group's members one by one.
constexpr timespec longest_lag{.tv_nsec = 30'000'000};
constexpr int longest_answer_ms = 1000;

// `pkill cleat` must not reach the witness, or the program would never hear of it.
void change_name(std::size_t command_line_size) {
    const std::string name = "signal-witness";
    prctl(PR_SET_NAME, name.c_str());
    std::memset(program_invocation_name, 0, command_line_size);
    name.copy(program_invocation_name, command_line_size - 1);
}

[[noreturn]] void answer_questions(int line) {
    for (siginfo_t asked{}; recv(line, &asked, sizeof asked, 0) == sizeof asked;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, asked.si_signo);
        siginfo_t seen{};
        const bool got_too = sigtimedwait(&one, &seen, &longest_lag) > 0 && seen.si_code == asked.si_code &&
                             (seen.si_code == SI_KERNEL || seen.si_pid == asked.si_pid);
        send(line, &got_too, sizeof got_too, MSG_NOSIGNAL);
    }
    _exit(0);
}

}  // namespace

SignalWitness::SignalWitness() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw cannot("make", "a socket");
    line_ = Descriptor(ends[0]);
    const Descriptor far_end(ends[1]);
    const std::size_t command_line_size = read_file("/proc/self/cmdline").size();
    pid_ = fork();
    if (pid_ < 0) throw cannot("start", "a process");
    if (pid_ > 0) return;

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    change_name(command_line_size);
    line_ = Descriptor();
    answer_questions(far_end.get());
}

SignalWitness::~SignalWitness() {
    // If someone else ended it, it has been reaped, and its id may be another's.
    if (waitpid(pid_, nullptr, WNOHANG) != 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

bool SignalWitness::got_too(const siginfo_t& signal) const {
    bool answer = false;
    // Drop an answer that came too late for its question.
    while (recv(line_.get(), &answer, sizeof answer, MSG_DONTWAIT) > 0) {
    }
    pollfd readable{.fd = line_.get(), .events = POLLIN};
    return send(line_.get(), &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           poll(&readable, 1, longest_answer_ms) > 0 && recv(line_.get(), &answer, sizeof answer, 0) > 0 &&
           answer;
}

}  // namespace cleat::cli
