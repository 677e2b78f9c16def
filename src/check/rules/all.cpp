#include "check/rules/all.hpp"

#include "check/record/profile.hpp"
#include "check/record/recorder.hpp"
#include "check/rules/rule_set.hpp"
// The build lists the headers of this folder's subfolders here.
#include "rule_headers.inc"

namespace cleat::rules {
namespace {

/// The repairs, and then the rules that say what was repaired and what was left.
std::unique_ptr<Listener> mending_rules(const Context& context) {
    // clang-format off
    return std::make_unique<RuleSet<
        FlushRepairs,
        EventLeakRepairs,
        ReleaseRepairs,
        UnmapRepairs,  // After ReleaseRepairs, which decides whether the object is kept.
        OrderRepairs,
        TransferRepairs,
        Patience,  // After all that plan a wait.
        Handles,
        SvmMisuse,
        WaitListAlias,
        ReleasedArguments,
        ArgumentRaces,
        BlockingInCallbacks,
        UserEvents,
        Unfinished,
        HostMemory,
        HostPointers,
        Races,
        Mappings,
        Leaks>>(context);
    // clang-format on
}

}  // namespace

std::unique_ptr<Listener> all_rules(const Context& context) {
    if (context.options.mend) return mending_rules(context);
    // Findings of one call come in this order.
    // clang-format off
    return std::make_unique<RuleSet<
        Recorder,
        Profile,  // Before the rules, whose time it leaves out.
        Handles,
        SvmMisuse,
        WaitListAlias,
        ReleasedArguments,
        ArgumentRaces,
        BlockingInCallbacks,
        UserEvents,
        UnflushedWaits,
        UnflushedCallbacks,
        Unfinished,  // After UnflushedCallbacks, which explains some unfinished commands.
        HostBounds,  // Before HostMemory, which reads the source.
        HostMemory,
        HostPointers,
        StaleHostPointers,
        ImageAliases,
        Races,
        Mappings,
        Failures,
        BusyWaits,
        RedundantWaits,
        Backlogs,
        RepeatedUploads,
        Growth,
        Leaks>>(context);
    // clang-format on
}

}  // namespace cleat::rules
