#include "cli/run/journals.hpp"

#include <chrono>
#include <csignal>

#include "cli/run/processes.hpp"
#include "report/triage/merge.hpp"

namespace cleat::cli {
namespace {

// A process that still runs this long after a signal has handled it and gone on.
constexpr std::uint64_t longest_stop_ns = 10'000'000'000;

// The header is blank until the process has set it up. A wrong magic after that is damage to report.
bool has_begun(std::span<const std::byte> bytes) {
    if (bytes.size() < sizeof(protocol::Header)) return false;
    const auto& header = *reinterpret_cast<const protocol::Header*>(bytes.data());
    return header.magic != 0 ||
           std::ranges::any_of(header.threads, [](auto& slot) { return slot.calls > 0; });
}

}  // namespace

protocol::Time monotonic_now() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool Journals::Entry::is_running() const {
    const auto end_of_path = path.parent_path().filename() / path.filename();
    return !ended && !reader->header().exited && has_mapped(reader->header().pid, end_of_path.native());
}

void Journals::open_new() {
    std::error_code ignored;
    for (const auto& file : std::filesystem::directory_iterator(directory(), ignored)) {
        if (opened_.contains(file.path()) || !file.is_regular_file(ignored)) continue;
        if (file.file_size(ignored) != protocol::capacity) continue;
        Entry& entry = entries_.emplace_back(file.path());
        if (has_begun(entry.file.bytes())) {
            entry.reader.emplace(entry.file.bytes());
            opened_.insert(file.path());
        } else {
            entries_.pop_back();
        }
    }
}

void Journals::poll(const Announcer& announce) {
    open_new();
    for (Entry& entry : entries_) {
        if (entry.ended) continue;
        const protocol::Header& header = entry.reader->header();
        entry.ended = header.exited || (kill(header.pid, 0) != 0 && errno == ESRCH);
        if (entry.ended) continue;
        if (entry.stop && monotonic_now() - entry.stop->time > longest_stop_ns) entry.stop.reset();
        announce_due(entry, announce);
    }
}

void Journals::announce_due(Entry& entry, const Announcer& announce) {
    report::JournalReader& journal = *entry.reader;
    journal.catch_up();
    const protocol::Time now = monotonic_now();
    for (const protocol::Id id : journal.findings()) {
        const protocol::Finding* raw = journal.finding(id);
        if (!raw || raw->count == 0 || entry.announced.contains(id)) continue;
        const bool stuck = raw->announce == protocol::Announce::when_stuck &&
                           report::has_stood(*raw, protocol::stuck_ns, now);
        if (!stuck && raw->announce != protocol::Announce::at_once) continue;
        // A process that has died unreaped waits for nothing.
        if (stuck && !entry.is_running()) return;

        const auto finding = report::read_finding(journal, id, symbolizer_);
        if (!finding) continue;
        entry.announced.insert(id);
        if (announced_identities_.insert(report::identity(*finding)).second) announce(*finding, stuck);
    }
}

void Journals::note_stop() {
    open_new();
    const protocol::Time now = monotonic_now();
    for (Entry& entry : entries_) {
        if (entry.ended || entry.stop || entry.reader->header().exited) continue;
        entry.stop = report::stop_at(now, *entry.reader);
    }
}

bool Journals::any_still_stopping() const {
    return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.stop && entry.is_running(); });
}

// Then someone other than cleat has killed it, as a test runner does.
bool Journals::was_left_stuck(Entry& entry) {
    return !entry.reader->header().exited && std::ranges::any_of(entry.announced, [&](protocol::Id id) {
        const protocol::Finding* raw = entry.reader->finding(id);
        return raw && raw->announce == protocol::Announce::when_stuck && raw->count > 0;
    });
}

report::Report Journals::collect() {
    open_new();
    // The directory's order differs from run to run.
    entries_.sort([](auto& a, auto& b) { return a.reader->header().pid < b.reader->header().pid; });
    std::vector<report::Report> reports;
    for (Entry& entry : entries_) {
        report::Ending ending{entry.is_running(), entry.stop};
        if (ending.running || (!ending.stop && was_left_stuck(entry))) {
            ending.stop = report::stop_at(monotonic_now(), *entry.reader);
        }
        reports.push_back(report::collect(*entry.reader, ending, symbolizer_));
    }
    return report::merge(std::move(reports));
}

}  // namespace cleat::cli
