#pragma once

#include <sys/types.h>

#include <csignal>

#include "cli/io/descriptor.hpp"

namespace cleat::cli {

/// Tells a signal to the whole process group from one to cleat alone, which look the same on arrival. It is
/// an idle process in the group: what reaches it has reached the program too.
class SignalWitness {
public:
    SignalWitness();
    ~SignalWitness();
    SignalWitness(const SignalWitness&) = delete;
    SignalWitness& operator=(const SignalWitness&) = delete;

    /// Answers yes once for each signal that it got.
    bool got_too(const siginfo_t& signal) const;

private:
    Descriptor line_;
    pid_t pid_ = 0;
};

}  // namespace cleat::cli
