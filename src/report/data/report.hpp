// A report as plain data. Every output format is written from this alone. An empty string or a zero
// stands for what is unknown. Strings hold the checked program's bytes: each writer makes them safe.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/data/kernel_tally.hpp"
#include "report/data/profile.hpp"
#include "report/data/recording.hpp"
#include "report/data/severity.hpp"
#include "report/data/site.hpp"
#include "report/wording/wording.hpp"

namespace cleat::report {

struct Finding {
    std::string rule;
    std::string kind;  ///< The stable id from faults.def.
    Severity severity{};
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    std::int64_t code = 0;  ///< The OpenCL error of a failed call or command.
    std::string subject;
    std::string message;
    std::string note;
    std::string fix;
    std::string detail;
    std::vector<Site> sites;  ///< The headline first.
    std::vector<int> pids;
    std::size_t process = 0;               ///< The place in `Report::processes` of the first occurrence.
    Time time = none;                      ///< Of the first occurrence, in that process's recording.
    std::string repair;                    ///< What `cleat mend` did about it.
    bool known = false;                    ///< It is in the baseline.
    std::optional<Facts> facts;            ///< To word the message again when the count changes.
    Rate rate;                             ///< Of growth.
    std::uint64_t unlisted_processes = 0;  ///< Those that had it besides `pids`.
    std::string found_with;  ///< The option of a closer look, if a run without it may miss this.
};

/// A thread that was inside a blocking call when its process was stopped.
struct Wait {
    Site in;
    std::optional<Site> awaited;
};

/// What `cleat mend` did in a process before it could know of a fault.
struct Precautions {
    std::uint64_t awaited_transfers = 0;
    std::uint64_t staged_sources = 0;
};

struct Process {
    enum class End { exited, cut_short, running };

    int pid = 0;
    std::string program;
    std::uint64_t calls = 0;
    End end = End::exited;
    std::uint64_t lost_records = 0;
    bool damaged = false;   ///< The program wrote over its journal.
    std::string unchecked;  ///< Why some or all of its calls were not checked.
    std::string unwatched;  ///< Why host memory could not be watched in full.
    std::vector<std::string> unknown_extensions;
    std::vector<Wait> waits;
    std::optional<Recording> recording;
    std::optional<Precautions> mended;

    /// Whether its lack of findings proves nothing.
    bool may_lack_findings() const { return !unchecked.empty() || lost_records > 0 || damaged; }
};

/// One `cleat check`.
struct Run {
    enum class End { exit, signal, timeout, running };

    std::vector<std::string> command;
    End end = End::exit;
    int status = 0;  ///< As a shell gives it: 128 + the signal, and 124 for the timeout.
    std::string id;  ///< The same in its snapshots and its final report. Release 0.1 has none.
    std::vector<std::string> closer_looks;  ///< The options that checked everything in place of a sample.
};

inline constexpr const char* full_kernels_option = "--kernels full";
inline constexpr const char* guard_host_option = "--guard-host";

struct Report {
    std::uint64_t calls = 0;
    std::vector<Finding> findings;
    std::uint64_t suppressed = 0;
    std::vector<std::string> unused_suppressions;  ///< Their origins. Not saved.
    std::vector<Run> runs;
    std::vector<Process> processes;
    std::vector<KernelTally> kernels;
    bool merged = false;                   ///< `cleat report` made it from other reports.
    std::optional<bool> kernel_ran;        ///< Older reports do not say.
    bool had_gpu_shown = false;            ///< By --as-gpu. Not saved.
    std::uint64_t unlisted_processes = 0;  ///< Those of a long run that are only counted.
    std::optional<Profile> profile;
    std::vector<Finding> fixed;                ///< The baseline's entries that are gone.
    std::vector<std::string> unused_patterns;  ///< Of --own and --not-own. Not saved.

    bool is_snapshot() const {
        return std::ranges::any_of(runs, [](const Run& run) { return run.end == Run::End::running; });
    }

    std::vector<Finding> repairs;  ///< Under `cleat mend`, `findings` has only the faults that were left.

    /// The recording in which the finding's serial numbers hold, or null.
    const Recording* recording_of(const Finding& finding) const {
        if (finding.process >= processes.size()) return nullptr;
        const std::optional<Recording>& recording = processes[finding.process].recording;
        return recording ? &*recording : nullptr;
    }

    bool has_recording() const {
        return std::ranges::any_of(processes, [](const Process& one) { return one.recording.has_value(); });
    }
};

inline std::string_view severity_name(Severity severity) {
    if (severity == Severity::error) return "error";
    return severity == Severity::warning ? "warning" : "advice";
}

}  // namespace cleat::report
