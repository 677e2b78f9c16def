#include "cli/run/program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/failure.hpp"
#include "cli/run/processes.hpp"

namespace cleat::cli {
namespace {

constexpr std::chrono::seconds grace_period{2};
// A process that is stuck inside a GPU's kernel driver can outlast SIGKILL.
constexpr std::chrono::seconds longest_wait_after_kill{5};

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace

Program::Program(const std::vector<std::string>& command, const Environment& environment,
                 const SignalQueue& signals, bool may_be_ended)
    : signals_(signals) {
    if (may_be_ended) {
        strangers_ = living_descendants({});
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    }
    const std::vector<char*> arguments = null_terminated(command);
    const std::vector<char*> variables = null_terminated(environment.entries());

    int exec_errors[2];
    if (pipe2(exec_errors, O_CLOEXEC) != 0) throw cannot("start", command[0]);
    pid_ = fork();
    if (pid_ < 0) throw cannot("start", command[0]);
    if (pid_ == 0) {
        // Whoever kills cleat outright means the program.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signals.restore();
        execvpe(arguments[0], arguments.data(), variables.data());
        const int code = errno;
        _exit(write(exec_errors[1], &code, sizeof code) < 0 ? status_own_failure : status_cannot_run);
    }

    close(exec_errors[1]);
    int code = 0;
    const bool failed = read(exec_errors[0], &code, sizeof code) > 0;
    close(exec_errors[0]);
    if (failed) {
        waitpid(pid_, nullptr, 0);
        throw Failure(cannot("run", command[0], code).what(),
                      code == ENOENT ? status_not_found : status_cannot_run);
    }
}

std::optional<int> Program::poll() {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == pid_) wait_status_ = status;
    }
    return wait_status_;
}

void Program::relay(const siginfo_t& signal) const {
    const int number = signal.si_signo;
    const bool is_sent =
        signal.si_code == SI_USER || signal.si_code == SI_QUEUE || signal.si_code == SI_TKILL;
    // The kernel raises these for cleat's own children, mailbox and writes.
    const bool concerns_cleat = is_sent ? signal.si_pid == getpid() : number == SIGCHLD || number == SIGIO;
    if (wait_status_ || concerns_cleat) return;

    if (witness_.got_too(signal)) {
        // `timeout` signals its child and then the group, and the program would see the two as one.
        if (number < SIGRTMIN && is_sent) SignalQueue::discard(number);
        if (getpgid(pid_) == getpgrp()) return;
    }
    if (is_sent && signal.si_pid == pid_) return;
    if (signal.si_code == SI_QUEUE) {
        sigqueue(pid_, number, signal.si_value);
    } else {
        kill(pid_, number);
    }
}

void Program::end_with_descendants() {
    for (const pid_t pid : living_descendants(strangers_)) {
        kill(pid, SIGTERM);
        kill(pid, SIGCONT);
    }
    if (!wait_for_descendants(0, grace_period)) wait_for_descendants(SIGKILL, longest_wait_after_kill);
}

bool Program::wait_for_descendants(int repeated_signal, std::chrono::seconds at_most) {
    const auto deadline = std::chrono::steady_clock::now() + at_most;
    while (std::chrono::steady_clock::now() < deadline) {
        poll();
        const std::set<pid_t> living = living_descendants(strangers_);
        if (living.empty()) return true;
        for (const pid_t pid : living) kill(pid, repeated_signal);
        signals_.wait(std::chrono::milliseconds(20));
    }
    return false;
}

}  // namespace cleat::cli
