#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/run/environment.hpp"
#include "cli/run/signal_witness.hpp"
#include "cli/run/signals.hpp"

namespace cleat::cli {

/// The checked program. It stays in cleat's process group, so the terminal is its own as well.
class Program {
public:
    /// Throws a Failure with status 126 or 127 if it cannot start. With `may_be_ended`, cleat adopts the
    /// program's orphans, so that `end_with_descendants` finds them.
    Program(const std::vector<std::string>& command, const Environment& environment,
            const SignalQueue& signals, bool may_be_ended);

    /// The status from waitpid, once it has ended.
    std::optional<int> poll();

    /// Passes on a signal that cleat got, unless the program got it too.
    void relay(const siginfo_t& signal) const;

    /// Asks with SIGTERM, and after a grace period insists with SIGKILL.
    void end_with_descendants();

private:
    bool wait_for_descendants(int repeated_signal, std::chrono::seconds at_most);

    const SignalQueue& signals_;
    SignalWitness witness_;
    std::set<pid_t> strangers_;  ///< Children that cleat inherited, as a shell's `2> >(tee log)` makes one.
    pid_t pid_ = 0;
    std::optional<int> wait_status_;
};

}  // namespace cleat::cli
