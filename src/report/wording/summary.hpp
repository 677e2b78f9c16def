// Sentences about a report that every format for people shares.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "report/data/report.hpp"

namespace cleat::report {

inline constexpr std::array<std::string_view, 5> causes_of_no_calls{
    "- the program ended before it reached OpenCL, or chose another back end",
    "- the work was done by a process that did not inherit the environment (sudo, env -i, ssh, a container)",
    "- the program is static or set-user-ID, or calls a driver without the OpenCL loader",
    "- the temporary directory is full, or the program may not write to it",
    "`cleat doctor` tests whether calls can be seen on this machine",
};

/// As "released: clReleaseEvent, 2 times".
std::string describe_role(const Site& site);

/// As "solver.c:20 in main". A file below `directory` is shown by its relative path.
std::string describe_place(const Frame& frame, std::string_view directory);
std::string describe_place(const Recording& recording, Row site, std::string_view directory);

/// As "solver (pid 12)".
std::string process_name(const Process& process);

/// How the programs ended, and every reason why the report may be incomplete.
std::vector<std::string> caveats(const Report& report);

/// As "2 errors, 1 warning in 214 OpenCL calls".
std::string totals(const Report& report);

}  // namespace cleat::report
