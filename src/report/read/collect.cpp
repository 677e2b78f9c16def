#include "report/read/collect.hpp"

#include <fmt/format.h>
#include "platform/cpu.hpp"
#include "report/read/finding_of.hpp"
#include "report/read/growth_reader.hpp"
#include "report/read/profile_reader.hpp"
#include "report/read/recording_reader.hpp"
#include "report/symbols/debug_info.hpp"
#include "report/symbols/origin.hpp"
#include "report/triage/merge.hpp"
#include "report/wording/repairs.hpp"

namespace cleat::report {
namespace {

bool holds_at(const protocol::Finding& finding, bool exited, int status, const Ending& ending) {
    switch (finding.holds) {
        case protocol::Holds::always: return true;
        case protocol::Holds::if_cut_short: return !exited;
        case protocol::Holds::if_failed: return status != 0 || (!exited && !ending.stop && !ending.running);
        case protocol::Holds::if_stopped:
            return ending.stop &&
                   has_stood(finding, ending.is_snapshot ? protocol::stuck_ns : protocol::least_standing_ns,
                             ending.stop->time);
    }
    return false;
}

/// If so, it turns the facts into those of the overrun.
bool overruns_variable(Facts& facts, const RawFrame& place, Symbolizer& symbolizer) {
    const auto [bytes, from_top, from_bottom] = facts.numbers;
    const bool is_local = facts.fault == protocol::Fault::local_variable_to_check;
    const std::optional<Variable> variable =
        is_local ? symbolizer.debug_info(place).local_variable(place.address, from_top, from_bottom)
                 : symbolizer.debug_info(place).static_variable(place.address);
    if (!variable && !is_local) return false;
    const std::int64_t room =
        variable ? variable->room : -from_top - std::int64_t{platform::bytes_pushed_by_call};
    facts.fault = protocol::Fault::host_block_overrun;
    facts.subject = variable ? "variable '" + variable->name + "'" : "the stack frame";
    facts.numbers = {bytes, room};
    return bytes > room;
}

std::string why_unwatched(const protocol::Header& header) {
    std::vector<std::string_view> causes;
    if (header.lacked_steps) {
        causes.emplace_back("this system did not let a thread go one instruction at a time");
    } else if (header.lacked_keys) {
        causes.emplace_back("without memory protection keys, a watch ends after some thousand instructions");
    }
    if (header.left_busy_page)
        causes.emplace_back(
            "a watch ended for much use of other data on its page, so give transfers pages of their own");
    if (header.lacked_frames)
        causes.emplace_back(
            "on this processor, a thread cannot always tell that another's function has returned");
    return fmt::to_string(fmt::join(causes, "; "));
}

// It waits for an event when that is destroyed, from whichever line of the user's lets it go.
bool is_pyopencls_own_wait(const Site& site) {
    const auto script = std::ranges::find_if(
        site.stack, [](const Frame& frame) { return frame.module.empty() && frame.line > 0; });
    if (script == site.stack.end() || !site.stack.front().module.starts_with("_cl.")) return false;
    return site.call == "clWaitForEvents" || script->file.find("/pyopencl/") != std::string::npos;
}

std::vector<Wait> read_waits(JournalReader& journal, const Stop& stop, Symbolizer& symbolizer) {
    std::vector<Wait> waits;
    for (const RawWait& raw : stop.waits) {
        Wait wait{.in = read_site(journal, protocol::Role::waited, raw.in, symbolizer)};
        if (raw.awaited != 0) {
            wait.awaited = read_site(journal, protocol::Role::enqueued, raw.awaited, symbolizer);
            if (wait.awaited->call == "clCreateUserEvent") {
                wait.awaited->role = role_name(protocol::Role::user_event_created);
            }
        }
        waits.push_back(std::move(wait));
    }
    return waits;
}

/// The first events of a loop are what shows its leak, so they are never freed.
void drop_leaks_that_were_stopped(Report& report) {
    for (const Finding& repair : report.repairs) {
        if (repair.rule != "leak" || repair.sites.empty()) continue;
        std::erase_if(report.findings, [&](const Finding& finding) {
            return finding.rule == "leak" && std::ranges::any_of(finding.sites, [&](const Site& site) {
                       return identity(site) == identity(repair.sites.front());
                   });
        });
    }
}

}  // namespace

Site read_site(JournalReader& journal, protocol::Role role, protocol::Id id, Symbolizer& symbolizer) {
    Site site{.role = std::string(role_name(role))};
    if (const auto raw = journal.site(id)) {
        site.call = raw->call;
        site.stack = symbolizer.stack(raw->frames);
    }
    return site;
}

Stop stop_at(protocol::Time time, const JournalReader& journal) {
    Stop stop{.time = time};
    for (const protocol::ThreadSlot& thread : journal.header().threads) {
        const RawWait wait{thread.waiting_in, thread.waiting_for};
        if (wait.in != 0) stop.waits.push_back(wait);
    }
    return stop;
}

bool has_stood(const protocol::Finding& finding, std::uint64_t duration, protocol::Time time) {
    const protocol::Time changed = finding.changed;
    return changed <= time && time - changed >= duration;
}

std::optional<Finding> read_finding(JournalReader& journal, protocol::Id id, Symbolizer& symbolizer) {
    const protocol::Finding* raw = journal.finding(id);
    if (!raw) return std::nullopt;
    Facts facts{raw->fault, raw->count, raw->bytes, journal.text(raw->subject), raw->numbers};
    if (facts.count == 0) return std::nullopt;

    std::vector<protocol::Participant> participants = journal.participants(id);
    if (facts.fault == protocol::Fault::static_variable_to_check ||
        facts.fault == protocol::Fault::local_variable_to_check) {
        const auto place = participants.size() == 2 ? journal.site(participants[1].site) : std::nullopt;
        if (!place || place->frames.empty() || !overruns_variable(facts, place->frames[0], symbolizer))
            return std::nullopt;
        participants.pop_back();
    }

    std::vector<Site> sites;
    for (const protocol::Participant& participant : participants) {
        Site site = read_site(journal, participant.role, participant.site, symbolizer);
        site.label = journal.text(participant.label);
        site.times = std::max<std::uint64_t>(participant.times, 1);
        site.object = participant.object;
        site.command = participant.command;
        sites.push_back(std::move(site));
    }
    if (!sites.empty()) {
        const Site& first = sites.front();
        facts.call = first.call;
        facts.through_bindings = !first.stack.empty() && origin_of(first.stack[0], "") == Origin::bindings;
    }

    Finding finding = finding_of(facts, std::move(sites), journal.header().pid);
    if (finding.rule == "redundant-wait" && !finding.sites.empty() &&
        is_pyopencls_own_wait(finding.sites.front()))
        return std::nullopt;
    if (raw->note != 0) finding.note = journal.text(raw->note);
    if (raw->fix != 0) finding.fix = journal.text(raw->fix);
    finding.detail = journal.text(raw->detail);
    if (raw->repaired != 0) finding.repair = repair_of(finding.kind);
    return finding;
}

Report collect(JournalReader& journal, const Ending& ending, Symbolizer& symbolizer) {
    const protocol::Header& header = journal.header();
    // Read first: once this is set, the exit's findings are all there.
    const bool exited = header.exited != 0;
    journal.catch_up();

    std::optional<Recording> recording =
        ending.with_recording
            ? read_recording(journal, !exited && ending.stop ? ending.stop->time : 0, symbolizer)
            : std::nullopt;
    Report report;
    for (const protocol::Id id : journal.findings()) {
        const protocol::Finding* raw = journal.finding(id);
        // A checker that has stopped could not take back what later turned out to be fine.
        if (!raw || (header.out_of_memory && raw->holds != protocol::Holds::always) ||
            !holds_at(*raw, exited, header.exit_status, ending))
            continue;
        if (auto finding = read_finding(journal, id, symbolizer)) {
            if (recording && raw->first >= recording->origin)
                finding->time =
                    std::min(static_cast<Time>(raw->first - recording->origin), recording->length);
            // Another thread may yet end the wait.
            if (ending.is_snapshot && raw->holds == protocol::Holds::if_stopped)
                finding->severity = std::min(finding->severity, Severity::warning);
            (finding->repair.empty() ? report.findings : report.repairs).push_back(std::move(*finding));
        }
    }
    drop_leaks_that_were_stopped(report);
    add_growth(journal, ending, symbolizer, report.findings);
    report.profile = read_profile(journal, symbolizer);
    if (header.mends == 0) report.kernel_ran = header.kernel_ran != 0;
    for (const protocol::ThreadSlot& thread : header.threads) report.calls += thread.calls;

    Process process{.pid = header.pid,
                    .program = journal.text(header.program),
                    .calls = report.calls,
                    .lost_records = header.lost,
                    .unchecked = header.out_of_memory ? "the checker ran out of memory" : "",
                    .unwatched = why_unwatched(header),
                    .unknown_extensions = journal.unknown_extensions()};
    if (!exited) process.end = ending.running ? Process::End::running : Process::End::cut_short;
    report.kernels = journal.kernels(process.end == Process::End::cut_short);
    if (ending.stop) process.waits = read_waits(journal, *ending.stop, symbolizer);
    process.recording = std::move(recording);
    process.damaged = journal.damaged();
    if (header.mends != 0) process.mended = {header.awaited_transfers, header.staged_sources};
    report.processes.push_back(std::move(process));
    return report;
}

}  // namespace cleat::report
