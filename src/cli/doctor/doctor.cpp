#include "cli/commands/commands.hpp"
#include "cli/failure.hpp"
#include "cli/io/files.hpp"
#include "cli/run/supervise.hpp"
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

bool prove_route(std::string_view heading, Routes routes, std::string_view if_unseen,
                 const SignalQueue& signals) {
    const report::Report probe = run_probe("probe-fault", routes, signals);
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

}  // namespace

int doctor() {
    tell("cleat", fmt::format("{} ({})", own_executable().native(), CLEAT_VERSION));
    tell("checker", checker_library().native());

    const SignalQueue signals;
    if (tell_if_failed("devices", run_probe("probe-devices", {.preload = false, .layer = false}, signals))) {
        return status_unhealthy;
    }
    const bool preload = prove_route("preload", {.layer = false}, "LD_PRELOAD has no effect here", signals);
    const bool layer = prove_route("layer", {.preload = false}, "the loader ignores OPENCL_LAYERS", signals);
    if (!preload) {
        tell("verdict", "`cleat check` does not work fully on this machine");
        return status_unhealthy;
    }
    tell("verdict", layer ? "`cleat check` works, and so does the checker as a stand-alone layer"
                          : "`cleat check` works; the checker as a stand-alone layer does not");
    return 0;
}

}  // namespace cleat::cli
