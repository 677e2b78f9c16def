#include <sys/mman.h>
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "cli/run/supervise.hpp"
#include "platform/cpu.hpp"
#include "report/wording/printable.hpp"
#include "report/wording/summary.hpp"

namespace cleat::cli {
namespace {

constexpr double probe_timeout_seconds = 60;
constexpr int status_unhealthy = 1;

void tell(std::string_view heading, std::string_view text) {
    print(fmt::format("{:10}{}\n", heading, report::printable(text)));
}

report::Report run_probe(const char* subcommand, Routes routes, const SignalQueue& signals) {
    return supervise({.command = {own_executable(), subcommand},
                      .timeout_seconds = probe_timeout_seconds,
                      .routes = routes},
                     signals);
}

bool tell_if_failed(std::string_view heading, const report::Report& probe) {
    const int status = probe.runs.front().status;
    // With its own failure status, the probe has already said why.
    if (status != 0 && status != status_own_failure)
        tell(heading, "FAILED: " + report::caveats(probe).front());
    return status != 0;
}

bool prove_route(std::string_view heading, const report::Report& probe, std::string_view if_unseen) {
    if (tell_if_failed(heading, probe)) return false;
    const bool found = std::ranges::any_of(probe.findings, [](const report::Finding& finding) {
        return finding.rule == "leak" && !finding.sites.empty() && finding.sites[0].call == "clCreateBuffer";
    });
    if (found) {
        tell(heading, fmt::format("works: found the probe's deliberate leak in {} calls", probe.calls));
    } else if (probe.calls == 0) {
        tell(heading, fmt::format("saw no calls: {}", if_unseen));
    } else {
        tell(heading, fmt::format("FAILED: saw {} calls, but not the probe's deliberate leak", probe.calls));
    }
    return found;
}

bool has_found(const report::Report& probe, protocol::Fault fault) {
    return std::ranges::any_of(probe.findings, [&](const report::Finding& finding) {
        return finding.facts && finding.facts->fault == fault;
    });
}

/// Returns whether all of them work that the processor allows.
bool tell_of_host_checks(const report::Report& probe) {
    const bool knows_frames = has_found(probe, protocol::Fault::frame_ended);
    tell("stacks", knows_frames ? "works: found a transfer that outlives its variable"
                                : "does not work: transfers from a function's variables are not checked");

    if (platform::bytes_pushed_by_call == 0)
        tell("", "other threads notice that only once the stack has been written over");

    const bool watches = has_found(probe, protocol::Fault::destination_touched);
    const std::string& why = probe.processes.front().unwatched;
    tell("watching", watches ? "works: found an early read of a transfer's destination"
                             : "does not work, so the host's use of memory that a command holds is missed" +
                                   (why.empty() ? ", as under a debugger" : ": " + why));

    tell("keys", platform::may_have_keys && pkey_alloc(0, 0) >= 0
                     ? "present: a watch can go on after its steps have run out"
                     : "no memory protection keys, so a watch ends after some thousand instructions");
    return knows_frames && watches;
}

}  // namespace

int doctor() {
    tell("cleat", fmt::format("{} ({})", own_executable().native(), CLEAT_VERSION));
    tell("checker", checker_library().native());
    tell("system", fmt::format("{}, with pages of {} KiB", platform::processor_name, getpagesize() / 1024));

    const SignalQueue signals;
    if (tell_if_failed("devices", run_probe("probe-devices", {.preload = false, .layer = false}, signals))) {
        return status_unhealthy;
    }
    const report::Report preloaded = run_probe("probe-fault", {.layer = false}, signals);
    const bool preload = prove_route("preload", preloaded, "LD_PRELOAD has no effect here");
    const bool layer = prove_route("layer", run_probe("probe-fault", {.preload = false}, signals),
                                   "the loader ignores OPENCL_LAYERS");
    if (!preload) {
        tell("verdict", "`cleat check` does not work fully on this machine");
        return status_unhealthy;
    }
    const std::string works = tell_of_host_checks(preloaded) ? "`cleat check` works"
                                                             : "`cleat check` works but for the checks above";
    tell("verdict", works + (layer ? ", and so does the checker as a stand-alone layer"
                                   : "; the checker as a stand-alone layer does not"));
    return 0;
}

}  // namespace cleat::cli
