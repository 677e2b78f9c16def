#include "report/wording/repairs.hpp"

#include <fmt/format.h>

#include <map>

#include "protocol/repairs.hpp"
#include "report/triage/lines.hpp"
#include "report/wording/summary.hpp"

namespace cleat::report {
namespace {

struct Repair {
    std::string_view kinds;  ///< The beginning of their ids.
    std::string_view text;
};

constexpr std::string_view kept_object =
    "kept the object; that lasts for at most {objects} later releases of its type, and {mebibytes} MiB";
constexpr std::string_view skipped_access = "skipped the access";

constexpr Repair repair_texts[] = {
    {"missing-flush.", "flushed the queue"},
    {"leak.unreleased", "freed the driver's events; their handles still answer"},
    {"use-after-release.use", kept_object},
    {"use-after-release.release", "left this release out"},
    {"released-kernel-arg.", kept_object},
    {"release-before-user-event.", "put the release off until the user event was set"},
    {"event-aliases-wait-list.", "gave the driver a copy of the wait list"},
    {"race.", "let the earlier command end first"},
    {"mapped-use.command", "let the unmap end first"},
    {"host-race.source", "sent what the memory held at the enqueue"},
    {"host-race.stack-frame", "was done with the memory when the enqueue returned"},
    {"host-race.", "let the transfer end first"},
    {"host-use-after-free.command", "was done with the memory when the enqueue returned"},
    {"unsynchronized-poll.host", "was done with the memory when the enqueue returned"},
    {"unfinished-at-exit.", "finished the work"},
    {"never-unmapped.", "unmapped it"},
    {"kernel-out-of-bounds.read", skipped_access},
    {"kernel-out-of-bounds.write", skipped_access},
    {"kernel-out-of-bounds.null", skipped_access},
    {"kernel-out-of-bounds.image", skipped_access},
};

bool can_mend(const Finding& finding) {
    if (finding.rule == "leak") {
        const bool overwrites = finding.facts && finding.facts->fault == protocol::Fault::leak_overwritten;
        return finding.kind == "leak.unreleased" && finding.subject.ends_with("event") &&
               finding.count >
                   2 * (overwrites ? protocol::least_overwritten_events : protocol::least_leaked_events);
    }
    if (finding.subject == "sub-device") return false;
    if (finding.rule == "host-use-after-free" && finding.subject != "host memory") return false;
    // Of a use while mapped, only that with an unmap under way.
    if (finding.rule == "mapped-use" && std::ranges::count(finding.sites, "unmapped", &Site::role) == 0)
        return false;
    return finding.kind != "host-race.source-behind-user-event" && !repair_of(finding.kind).empty();
}

}  // namespace

std::string repair_of(std::string_view kind) {
    const auto* found =
        std::ranges::find_if(repair_texts, [&](const Repair& each) { return kind.starts_with(each.kinds); });
    if (found == std::end(repair_texts)) return "";
    using namespace fmt::literals;
    return fmt::format(fmt::runtime(found->text), "objects"_a = protocol::most_kept_data_objects,
                       "mebibytes"_a = protocol::most_kept_bytes >> 20);
}

std::vector<Finding> repairs_by_place(const Report& report) {
    std::vector<Finding> sums;
    std::map<std::string, std::size_t> places;
    for (const Finding& repair : report.repairs) {
        const Frame* headline = repair.sites.empty() ? nullptr : repair.sites.front().headline();
        const auto [place, is_new] =
            places.try_emplace(repair.kind + (headline ? describe_place(*headline, "") : ""), sums.size());
        if (is_new) {
            sums.push_back(repair);
            continue;
        }
        sums[place->second].count += repair.count;
    }
    for (Finding& sum : sums) {
        // The count is of those that were freed, and not of all that leaked.
        if (sum.rule == "leak") sum.message = "this call leaks events in a loop";
        if (sum.rule == "never-unmapped") sum.message = "a mapping was never unmapped";
    }
    return sums;
}

std::string describe_repair(const Finding& repair) {
    // Every transfer is guarded, and the host's use of only some is watched.
    const bool is_sampled = repair.kind == "host-race.destination" || repair.kind == "host-race.mapping";
    return fmt::format("{} ({}{})", repair.repair, is_sampled ? "at least " : "",
                       repair.count == 1 ? "once" : fmt::format("{} times", repair.count));
}

bool is_mended(const Report& report) {
    return std::ranges::any_of(report.processes,
                               [](const Process& process) { return process.mended.has_value(); });
}

std::vector<std::string> mend_totals(const Report& report) {
    Precautions sum;
    for (const Process& process : report.processes) {
        sum.awaited_transfers += process.mended.value_or(Precautions{}).awaited_transfers;
        sum.staged_sources += process.mended.value_or(Precautions{}).staged_sources;
    }
    std::vector<std::string> precautions;
    if (sum.awaited_transfers > 0)
        precautions.push_back("waited for " + counted(sum.awaited_transfers, "transfer", "transfers"));
    if (sum.staged_sources > 0)
        precautions.push_back("copied " + counted(sum.staged_sources, "source", "sources"));

    std::vector<std::string> lines;
    if (!precautions.empty()) lines.push_back(fmt::format("to be safe, {}", fmt::join(precautions, " and ")));
    const std::size_t repaired = repairs_by_place(report).size();
    lines.push_back(fmt::format("repaired {}; {}{}",
                                repaired == 0 ? "nothing" : counted(repaired, "fault", "faults"),
                                report.findings.empty() ? "" : "left ", totals(report)));
    return lines;
}

std::string offer_to_mend(const Report& report) {
    std::size_t mendable = 0;
    bool needs_option = false;
    const std::vector<FaultyLine> lines = faulty_lines(report);
    for (const FaultyLine& line : lines) {
        const Finding& finding = *line.front();
        if (!can_mend(finding)) continue;
        ++mendable;
        needs_option |= finding.rule == "kernel-out-of-bounds";
    }
    if (mendable == 0) return "";
    const std::size_t shown = lines.size();
    const std::string which = mendable < shown ? fmt::format("{} of these", mendable)
                              : shown == 1     ? "this"
                                               : "these";
    return fmt::format(
        "until the source is fixed, `cleat mend{} -- PROGRAM` can repair {} while the program runs",
        needs_option ? " --skip-out-of-bounds" : "", which);
}

}  // namespace cleat::report
