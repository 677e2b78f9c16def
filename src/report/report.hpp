// A report as plain data. Every output format is written from this alone. An empty string or a zero
// stands for what is unknown. Strings hold the checked program's bytes: each writer makes them safe.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "report/severity.hpp"
#include "report/wording.hpp"

namespace cleat::report {

struct Frame {
    std::string function;
    std::string file;
    int line = 0;
    std::string source;        ///< The text of that line.
    std::string module;        ///< The file name of the executable or library.
    std::uint64_t offset = 0;  ///< The address as in that file.
    bool inlined = false;      ///< Into the next frame.
    bool own = false;          ///< The user's code, as opposed to bindings and the system's.
};

struct Site {
    std::string role;
    std::string call;
    std::string label;
    std::uint64_t times = 1;
    std::uint64_t object = 0;   ///< A serial number in the finding's first process.
    std::uint64_t command = 0;  ///< Likewise.
    std::vector<Frame> stack;   ///< Innermost first.

    /// The frame to show as the site's place. Null only if there is no stack.
    const Frame* headline() const {
        const auto own = std::ranges::find_if(stack, &Frame::own);
        if (own != stack.end()) return &*own;
        return stack.empty() ? nullptr : &stack.front();
    }
};

struct Finding {
    std::string rule;
    Severity severity{};
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    std::string subject;
    std::string message;
    std::string note;
    std::string fix;
    std::string detail;
    std::vector<Site> sites;  ///< The headline first.
    std::vector<int> pids;
    bool known = false;          ///< It is in the baseline.
    std::optional<Facts> facts;  ///< To word the message again when the count changes.
};

/// A thread that was inside a blocking call when its process was stopped.
struct Wait {
    Site in;
    std::optional<Site> awaited;
};

struct Process {
    enum class End { exited, cut_short, running };

    int pid = 0;
    std::string program;
    std::uint64_t calls = 0;
    End end = End::exited;
    std::uint64_t lost_records = 0;
    bool damaged = false;  ///< The program wrote over its journal.
    std::vector<std::string> unknown_extensions;
    std::vector<Wait> waits;
};

/// One `cleat check`.
struct Run {
    enum class End { exit, signal, timeout };

    std::vector<std::string> command;
    End end = End::exit;
    int status = 0;  ///< As a shell gives it: 128 + the signal, and 124 for the timeout.
};

struct Report {
    std::uint64_t calls = 0;
    std::vector<Finding> findings;
    std::uint64_t suppressed = 0;
    std::vector<Run> runs;
    std::vector<Process> processes;
};

inline std::string_view severity_name(Severity severity) {
    if (severity == Severity::error) return "error";
    return severity == Severity::warning ? "warning" : "advice";
}

}  // namespace cleat::report
