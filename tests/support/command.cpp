#include "support/command.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <thread>

namespace cleat::test {
namespace {

void redirect(int descriptor, const std::filesystem::path& path, int flags) {
    dup2(open(path.c_str(), flags | O_CLOEXEC), descriptor);
}

[[noreturn]] void become(const Command& command, const TemporaryDirectory& files, int terminal) {
    setsid();
    redirect(STDIN_FILENO, terminal >= 0 ? ptsname(terminal) : files / "in", O_RDWR);
    redirect(STDOUT_FILENO, terminal >= 0 ? ptsname(terminal) : files / "out", O_WRONLY | O_APPEND);
    redirect(STDERR_FILENO, terminal >= 0 ? ptsname(terminal) : files / "err", O_WRONLY | O_APPEND);
    // A test run in the background or under nohup inherits some of these as ignored.
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE}) std::signal(number, SIG_DFL);
    for (const auto& [name, value] : command.environment) {
        value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
    std::vector<char*> arguments;
    arguments.reserve(command.arguments.size() + 1);
    for (const std::string& word : command.arguments) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    if (command.directory.empty() || chdir(command.directory.c_str()) == 0) {
        execvp(arguments[0], arguments.data());
    }
    std::perror(arguments[0]);
    _exit(127);
}

}  // namespace

int slowdown() {
    const char* factor = std::getenv("CLEAT_TEST_SLOWDOWN");
    return factor ? std::stoi(factor) : 1;
}

RunningCommand::RunningCommand(const Command& command)
    : deadline_(std::chrono::steady_clock::now() + command.timeout * slowdown()) {
    files_.write("in", command.input);
    files_.write("out", "");
    files_.write("err", "");
    if (command.terminal) {
        terminal_ = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
        if (terminal_ < 0 || unlockpt(terminal_) != 0) throw std::runtime_error("cannot open a terminal");
    }
    pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("cannot fork");
    if (pid_ == 0) become(command, files_, terminal_);
}

RunningCommand::~RunningCommand() {
    kill(pid_, SIGKILL);
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
    if (terminal_ >= 0) close(terminal_);
}

// It is reaped only by the destructor, so that until then its id cannot come to mean another process.
bool RunningCommand::has_ended() {
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid_) {
        status_ = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
    }
    return status_.has_value();
}

Outcome RunningCommand::output() {
    std::array<char, 4096> chunk{};
    for (ssize_t size = 0; terminal_ >= 0 && (size = read(terminal_, chunk.data(), chunk.size())) > 0;) {
        terminal_output_.append(chunk.data(), size);
    }
    return {status_.value_or(0), read_file(files_ / "out"), read_file(files_ / "err") + terminal_output_};
}

void RunningCommand::pause() {
    if (std::chrono::steady_clock::now() > deadline_) {
        const Outcome so_far = output();
        throw std::runtime_error("the command timed out after printing:\n" + so_far.out + so_far.err);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

void RunningCommand::wait_for_output(std::string_view text) {
    for (;; pause()) {
        const bool ended = has_ended();
        const Outcome so_far = output();
        const std::string all = so_far.out + so_far.err;
        if (all.find(text) != std::string::npos) return;
        if (ended) throw std::runtime_error("the command ended without '" + std::string(text) + "':\n" + all);
    }
}

void RunningCommand::type(std::string_view keys) const {
    if (write(terminal_, keys.data(), keys.size()) < 0) throw std::runtime_error("cannot type");
}

Outcome RunningCommand::finish() {
    for (; !has_ended(); pause()) {
        // A full terminal would block the command.
        if (terminal_ >= 0) output();
    }
    return output();
}

}  // namespace cleat::test
