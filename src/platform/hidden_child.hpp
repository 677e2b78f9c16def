#pragma once

#include <string>

namespace cleat::platform {

struct ChildOutcome {
    std::string output;
    /// As in "could not be started", or empty.
    std::string failure;
};

/// Runs a program to its end, with an empty environment. The process gets no SIGCHLD for it, and its own
/// wait() never sees it.
ChildOutcome run_hidden(const std::string& program, std::string_view input);

}  // namespace cleat::platform
