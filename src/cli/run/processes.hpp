// What /proc says about other processes.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace cleat::cli {

struct ProcessStatus {
    char state = 0;
    pid_t parent = 0;
};

/// None if there is no such process.
std::optional<ProcessStatus> status_of_process(pid_t pid);

/// As the process got it. Empty if it had none, or is another user's.
std::string variable_of_process(pid_t pid, std::string_view name);

/// Cleat's descendants that have not been reaped, without `excluded` and theirs.
std::set<pid_t> living_descendants(const std::set<pid_t>& excluded);

/// Unlike a test of the pid alone, this is false after the process execs, or its pid is reused.
/// A process that hides its mappings is taken to have it.
bool has_mapped(pid_t pid, ino_t inode, std::string_view name);

/// Empty if it has gone.
std::string name_of_process(pid_t pid);

}  // namespace cleat::cli
