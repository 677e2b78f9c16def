#include "cli/run/supervise.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <random>

#include "cli/failure.hpp"
#include "cli/run/program.hpp"
#include "cli/run/snapshots.hpp"
#include "report/triage/baseline.hpp"

namespace cleat::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr Clock::duration poll_interval = 100ms;
constexpr Clock::duration longest_wait_for_stopping = 1s;

Clock::time_point deadline_after(std::optional<double> seconds) {
    if (!seconds) return Clock::time_point::max();
    return Clock::now() +
           std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(*seconds));
}

report::Run run_ended_with(int wait_status) {
    if (WIFSIGNALED(wait_status))
        return {.end = report::Run::End::signal, .status = 128 + WTERMSIG(wait_status)};
    return {.end = report::Run::End::exit, .status = WEXITSTATUS(wait_status)};
}

/// Returns whether the signal was a checked process's word to cleat.
bool take_post(const siginfo_t& signal, Journals& journals) {
    if (signal.si_signo == SIGIO) journals.receive();
    const bool is_distress = signal.si_signo == protocol::distress_signal && signal.si_code == SI_QUEUE;
    if (is_distress) journals.note_distress(signal.si_pid, signal.si_value.sival_int);
    return is_distress;
}

std::string new_run_id() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

report::Report with_run(report::Report result, report::Run run, const Supervision& supervision) {
    static const std::string id = new_run_id();
    run.id = id;
    run.command = supervision.command;
    if (supervision.checker_options.full_kernels) run.closer_looks.emplace_back(report::full_kernels_option);
    if (supervision.checker_options.guard_host) run.closer_looks.emplace_back(report::guard_host_option);
    report::note_closer_looks(result, run.closer_looks);
    result.runs.push_back(std::move(run));
    result.had_gpu_shown = supervision.checker_options.as_gpu;
    if (supervision.checker_options.profile && !result.profile) result.profile.emplace();
    return result;
}

report::Run watch(Program& program, Journals& journals, const SnapshotService& snapshots,
                  const Supervision& supervision, const SignalQueue& signals) {
    const auto take_snapshot = [&](bool with_recordings) {
        report::Report snapshot =
            with_run(journals.snapshot(with_recordings), {.end = report::Run::End::running}, supervision);
        supervision.prepare_snapshot(snapshot);
        return snapshot;
    };
    const Clock::time_point deadline = deadline_after(supervision.timeout_seconds);
    Clock::time_point next_poll = Clock::now() + poll_interval;
    for (;;) {
        if (const auto signal = signals.wait(std::min(next_poll, deadline) - Clock::now())) {
            if (asks_to_stop(signal->si_signo)) journals.note_stop();
            if (!take_post(*signal, journals)) program.relay(*signal);
        }
        if (const auto wait_status = program.poll()) return run_ended_with(*wait_status);
        if (Clock::now() >= deadline) {
            journals.note_stop(true);
            program.end_with_descendants();
            return {.end = report::Run::End::timeout, .status = status_timeout};
        }
        snapshots.answer(take_snapshot);
        if (Clock::now() >= next_poll) {
            journals.poll(supervision.announce);
            next_poll = Clock::now() + poll_interval;
        }
    }
}

}  // namespace

report::Report supervise(const Supervision& supervision, const SignalQueue& signals) {
    Journals journals;
    std::optional<SnapshotService> snapshots{std::in_place};
    Program program(supervision.command,
                    checked_environment(journals.address(), supervision.checker_options, supervision.routes),
                    signals, supervision.timeout_seconds.has_value());
    report::Run run = watch(program, journals, *snapshots, supervision, signals);
    snapshots.reset();

    // The status may also be a shell's or `timeout`'s word on its own child.
    if (run.status == status_timeout || asks_to_stop(run.status - 128)) journals.note_stop();
    // Ctrl-C reaches all processes at once, and the program may be the first to go.
    const Clock::time_point deadline = Clock::now() + longest_wait_for_stopping;
    while (Clock::now() < deadline) {
        const bool is_stopping = journals.any_still_stopping();
        const auto signal = signals.wait(is_stopping ? 10ms : 0ms);
        if (signal) take_post(*signal, journals);
        if (!signal && !is_stopping) break;
    }

    return with_run(journals.collect(), std::move(run), supervision);
}

}  // namespace cleat::cli
