// What /proc says about other processes.
#pragma once

#include <sys/types.h>

#include <set>
#include <string_view>

namespace cleat::cli {

/// Cleat's descendants that have not been reaped, without `excluded` and theirs.
std::set<pid_t> living_descendants(const std::set<pid_t>& excluded);

/// Unlike a test of the pid alone, this is false after the process execs, or its pid is reused.
bool has_mapped(pid_t pid, std::string_view end_of_path);

}  // namespace cleat::cli
