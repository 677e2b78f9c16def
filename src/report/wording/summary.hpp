// Sentences about a report that every format for people shares.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <unordered_map>
#include "report/data/report.hpp"

namespace cleat::report {

inline constexpr std::array<std::string_view, 4> causes_of_no_calls{
    "- the program ended before it reached OpenCL, or chose another back end",
    "- the work was done by a process that did not inherit the environment (sudo, env -i, ssh, a container)",
    "- the program is static or set-user-ID, or calls a driver without the OpenCL loader",
    "`cleat doctor` tests whether calls can be seen on this machine",
};

/// As "released: clReleaseEvent, 2 times".
std::string describe_role(const Site& site);

/// As "solver.c:20 in main". A file below `directory` is shown by its relative path.
std::string describe_place(const Frame& frame, std::string_view directory);
std::string describe_place(const Recording& recording, Row site, std::string_view directory);

/// As "solver (pid 12)".
std::string process_name(const Process& process);

/// Says whose a finding is.
class ProcessNames {
public:
    explicit ProcessNames(const Report& report);

    /// As "solver (pid 12), solver (pid 13)". Empty if the report has only one process.
    std::string of(const Finding& finding) const;

private:
    const Report& report_;
    std::unordered_map<int, const Process*> by_pid_;
};

/// The command, or as "2 runs: ./a; ./b".
std::string title(const Report& report);

/// How the programs ended, and every reason why the report may be incomplete.
std::vector<std::string> caveats(const Report& report);

/// A baseline's entry, as "clCreateBuffer at solver.c in step, called from main.c in main".
std::string describe_entry(const Finding& entry);

/// As "2 errors, 1 warning in 214 OpenCL calls".
std::string totals(const Report& report);

}  // namespace cleat::report
