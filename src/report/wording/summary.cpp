#include "report/wording/summary.hpp"

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <set>

#include "report/profile/tables.hpp"
#include "report/triage/baseline.hpp"
#include "report/triage/lines.hpp"

namespace cleat::report {
namespace {

constexpr std::size_t most_processes_named = 3;

std::string how_it_ended(const Run& run) {
    const std::string program = run.command.empty() ? "the program" : run.command.front();
    if (run.end == Run::End::timeout) return program + " was ended at the timeout";
    if (run.end == Run::End::exit) return fmt::format("{} exited with status {}", program, run.status);
    const int signal = run.status - 128;
    return fmt::format("{} was ended by signal {} ({})", program, signal, strsignal(signal));
}

template <class Predicate>
void add_caveat(std::vector<std::string>& lines, const Report& report, Predicate applies,
                std::string_view consequence) {
    std::vector<std::string> names;
    for (const Process& process : report.processes) {
        if (applies(process)) names.push_back(process_name(process));
    }
    if (names.empty()) return;
    if (names.size() > most_processes_named) {
        const std::size_t others = names.size() - most_processes_named;
        names.resize(most_processes_named);
        names.back() += fmt::format(" and {} more", others);
    }
    lines.push_back(fmt::format("{} {}", fmt::join(names, ", "), consequence));
}

std::string kernel_list(std::vector<std::string> names) {
    constexpr std::size_t most_named = 5;
    const std::string more =
        names.size() > most_named ? fmt::format(" and {} more", names.size() - most_named) : "";
    names.resize(std::min(names.size(), most_named));
    return fmt::format("'{}'{}", fmt::join(names, "', '"), more);
}

void add_kernels(std::vector<std::string>& lines, const Report& report) {
    std::vector<std::string> running;
    std::vector<std::string> partly_traced;
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const KernelTally& kernel : report.kernels) {
        if (kernel.was_running) running.push_back(kernel.name);
        if (kernel.partly_traced > 0) partly_traced.push_back(kernel.name);
        if (kernel.checked < kernel.launches && kernel.reason != "of --profile")
            by_reason[kernel.reason].push_back(kernel.name);
    }
    // An unknown extension may launch them.
    const auto has_extensions = [](const Process& process) { return !process.unknown_extensions.empty(); };
    if (report.calls > 0 && report.kernel_ran == false &&
        std::ranges::none_of(report.processes, has_extensions)) {
        lines.emplace_back(report.is_snapshot()   ? "no kernel has run yet"
                           : report.had_gpu_shown ? "no kernel ran"
                                                  : "no kernel ran; if the program wants a GPU and there is "
                                                    "none, --as-gpu shows it a CPU device as one");
    }
    if (!running.empty()) {
        lines.push_back(
            "kernels that may have been running when the process was cut short or its device failed: " +
            kernel_list(running));
    }
    if (!partly_traced.empty()) {
        lines.push_back(
            fmt::format("looked for races, barriers and unwritten memory in only part of {}, which did more "
                        "than a trace holds; a smaller input may fit",
                        kernel_list(partly_traced)));
    }
    for (const auto& [reason, names] : by_reason)
        lines.push_back(fmt::format("did not look inside {}, because {}", kernel_list(names), reason));
}

void add_unwatched(std::vector<std::string>& lines, const Report& report) {
    std::set<std::string> causes;
    for (const Process& process : report.processes) {
        if (!process.unwatched.empty()) causes.insert(process.unwatched);
    }
    for (const std::string& cause : causes)
        lines.push_back("may have missed the host's use of memory that a command holds: " + cause);
}

void add_limits(std::vector<std::string>& lines, const Report& report) {
    const auto was_cut = [](const Process& process) {
        return process.recording && process.recording->cut != none;
    };
    std::uint64_t kept = 0;
    std::uint64_t dropped = 0;
    for (const Process& process : report.processes) {
        if (!was_cut(process)) continue;
        kept += process.recording->commands.size();
        dropped += process.recording->dropped_commands;
    }
    add_caveat(
        lines, report, was_cut,
        fmt::format("reached the recording's limit after {}, so timelines and histories lack the other "
                    "{} and all later objects, references and waits; the findings are complete",
                    counted(kept, "command", "commands"), counted(dropped, "command", "commands")));
}

}  // namespace

std::string describe_role(const Site& site) {
    std::string text = site.role;
    std::ranges::replace(text, '-', ' ');
    if (!site.call.empty()) text += ": " + site.call;
    if (!site.label.empty()) text += fmt::format(" ({})", site.label);
    if (site.times > 1) text += fmt::format(", {} times", site.times);
    return text;
}

std::string describe_place(const Frame& frame, std::string_view directory) {
    std::string text;
    if (frame.line > 0) {
        const bool below = !directory.empty() && frame.file.starts_with(std::string(directory) + '/');
        text = fmt::format("{}:{}", frame.file.substr(below ? directory.size() + 1 : 0), frame.line);
    } else {
        text = fmt::format("{}{}{:#x}", frame.module, frame.module.empty() ? "" : "+", frame.offset);
    }
    return frame.function.empty() ? text : text + " in " + frame.function;
}

std::string describe_place(const Recording& recording, Row site, std::string_view directory) {
    const Frame* frame = site == none ? nullptr : recording.sites[site].headline();
    return frame ? describe_place(*frame, directory) : "an unknown place";
}

std::string process_name(const Process& process) {
    const std::string name = process.program.substr(process.program.rfind('/') + 1);
    return fmt::format("{} (pid {})", name.empty() ? "a process" : name, process.pid);
}

std::vector<std::string> caveats(const Report& report) {
    std::vector<std::string> lines;
    for (const Run& run : report.runs) {
        if (run.status == 0) continue;
        std::string line = how_it_ended(run);
        if (std::ranges::find(lines, line) == lines.end()) lines.push_back(std::move(line));
    }
    add_caveat(
        lines, report, [](const Process& process) { return process.end == Process::End::cut_short; },
        "did not get through a normal exit, so leaks and unfinished work were not judged");
    add_caveat(
        lines, report, [](const Process& process) { return process.end == Process::End::running; },
        report.is_snapshot()
            ? "had not ended at this snapshot, so leaks were not judged"
            : "kept running after the program ended, so leaks and later calls were not judged");
    add_caveat(
        lines, report, [](const Process& process) { return process.lost_records > 0; },
        "had more to report than fits, so records were lost and findings may be missing");
    add_caveat(
        lines, report, [](const Process& process) { return process.damaged; },
        "wrote over cleat's records, so findings may be missing or wrong; look for a stray pointer");

    std::set<std::string> causes;
    for (const Process& process : report.processes) {
        if (!process.unchecked.empty()) causes.insert(process.unchecked);
    }
    for (const std::string& cause : causes) {
        add_caveat(
            lines, report, [&](const Process& process) { return process.unchecked == cause; },
            "went unchecked, in whole or in part: " + cause);
    }

    add_unwatched(lines, report);
    add_limits(lines, report);
    add_kernels(lines, report);

    std::set<std::string> extensions;
    for (const Process& process : report.processes) {
        extensions.insert(process.unknown_extensions.begin(), process.unknown_extensions.end());
    }
    if (!extensions.empty()) {
        lines.push_back(fmt::format("extension functions that cleat does not know were not checked: {}",
                                    fmt::join(extensions, ", ")));
    }
    for (const std::string& origin : report.unused_suppressions) {
        lines.push_back("this suppression matched nothing: " + origin);
    }
    for (const std::string& option : report.unused_patterns) lines.push_back(option + " matched no frame");
    if (report.profile) std::ranges::move(notes_on(*report.profile), std::back_inserter(lines));
    return lines;
}

ProcessNames::ProcessNames(const Report& report) : report_(report) {
    for (const Process& process : report.processes) by_pid_.emplace(process.pid, &process);
}

std::string ProcessNames::of(const Finding& finding) const {
    if (report_.processes.size() < 2) return "";
    std::vector<std::string> names;
    for (const int pid : finding.pids) {
        if (names.size() == most_processes_named) {
            names.back() +=
                fmt::format(" and {} more", finding.pids.size() + finding.unlisted_processes - names.size());
            break;
        }
        // Runs on several machines may share a pid; the first occurrence's process is known for certain.
        const bool is_first =
            finding.process < report_.processes.size() && report_.processes[finding.process].pid == pid;
        const auto found = by_pid_.find(pid);
        if (is_first || found != by_pid_.end()) {
            names.push_back(process_name(is_first ? report_.processes[finding.process] : *found->second));
        }
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string title(const Report& report) {
    std::vector<std::string> commands;
    std::set<std::string> seen;
    for (const Run& run : report.runs) {
        std::string command = fmt::format("{}", fmt::join(run.command, " "));
        if (!run.command.empty()) command.erase(0, run.command.front().rfind('/') + 1);
        if (seen.insert(command).second && commands.size() < most_processes_named)
            commands.push_back(std::move(command));
    }
    const std::string others =
        seen.size() > commands.size() ? fmt::format("; and {} more", seen.size() - commands.size()) : "";
    const std::string runs = report.runs.size() > 1 ? fmt::format("{} runs: ", report.runs.size()) : "";
    return fmt::format("{}{}{}", runs, fmt::join(commands, "; "), others);
}

std::string describe_entry(const Finding& entry) {
    const Site site = entry.sites.empty() ? Site{} : entry.sites.front();
    std::string text = site.call.empty() ? entry.subject : site.call;
    const char* joint = " at ";
    for (const Frame* frame : lasting_frames(site)) {
        text += std::exchange(joint, ", called from ") + lasting_file(*frame);
        if (!frame->function.empty()) text += " in " + frame->function;
        if (frame->function == "main") break;
    }
    return text;
}

std::string totals(const Report& report) {
    const std::vector<FaultyLine> lines = faulty_lines(report);
    std::vector<std::string> parts;
    const auto add_part = [&](Severity severity, std::string_view one, std::string_view many) {
        const auto count = std::ranges::count_if(
            lines, [&](const FaultyLine& line) { return line.front()->severity == severity; });
        if (count > 0) parts.push_back(counted(count, one, many));
    };
    add_part(Severity::error, "error", "errors");
    add_part(Severity::warning, "warning", "warnings");
    add_part(Severity::advice, "piece of advice", "pieces of advice");

    const auto known = std::ranges::count_if(report.findings, &Finding::known);
    if (parts.empty()) parts.emplace_back(known > 0 ? "no new findings" : "no findings");
    std::string text =
        fmt::format("{} in {}", fmt::join(parts, ", "), counted(report.calls, "OpenCL call", "OpenCL calls"));
    if (const auto processes = report.processes.size() + report.unlisted_processes; processes > 1)
        text += fmt::format(" of {} processes", processes);
    std::size_t with_callers = 0;
    for (const FaultyLine& line : lines) with_callers += line.size();
    if (with_callers > lines.size()) text += fmt::format("; {} counting each caller", with_callers);
    if (report.suppressed > 0) text += fmt::format("; {} suppressed", report.suppressed);
    if (known > 0) text += fmt::format("; {} in the baseline", known);
    if (!report.fixed.empty()) text += fmt::format("; {} fixed", report.fixed.size());
    return text;
}

}  // namespace cleat::report
