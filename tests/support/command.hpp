// Runs commands from tests.
#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/cpu.hpp"
#include "support/temporary_directory.hpp"

namespace cleat::test {

/// An emulator says how many times longer than usual things may take.
int slowdown();

struct Command {
    std::vector<std::string> arguments;
    /// Changes to the test's own environment; nullopt removes a variable.
    std::map<std::string, std::optional<std::string>> environment;
    std::filesystem::path directory;
    std::string input;
    /// Past this, the command is killed and waiting for it throws.
    std::chrono::seconds timeout{60};
    /// Gives it a controlling terminal as stdin, stdout and stderr. All its output is then in `err`.
    bool terminal = false;
};

struct Outcome {
    int status = 0;  ///< 128 + the signal, if one ended it.
    std::string out;
    std::string err;
};

/// A command in a session of its own. What is left of its process group is killed with this object.
class RunningCommand {
public:
    explicit RunningCommand(const Command& command);
    ~RunningCommand();
    RunningCommand(const RunningCommand&) = delete;
    RunningCommand& operator=(const RunningCommand&) = delete;

    pid_t pid() const { return pid_; }

    /// Returns once `text` is in its stdout or stderr. Throws if it ends without.
    void wait_for_output(std::string_view text);

    /// Presses keys on its terminal.
    void type(std::string_view keys) const;

    Outcome finish();

private:
    bool has_ended();
    void pause();
    Outcome output();

    TemporaryDirectory files_;
    std::chrono::steady_clock::time_point deadline_;
    pid_t pid_ = 0;
    int terminal_ = -1;
    std::string terminal_output_;
    std::optional<int> status_;
};

inline bool has_protection_keys() { return platform::may_have_keys && pkey_alloc(0, 0) >= 0; }

inline Outcome run(const Command& command) { return RunningCommand(command).finish(); }

}  // namespace cleat::test
