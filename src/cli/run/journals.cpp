#include "cli/run/journals.hpp"

#include <chrono>
#include <csignal>
#include <thread>

#include <sys/stat.h>
#include "cli/failure.hpp"
#include "cli/run/processes.hpp"
#include "report/triage/merge.hpp"

namespace cleat::cli {
namespace {

// A process that still runs this long after a signal has handled it and gone on.
constexpr std::uint64_t longest_stop_ns = 10'000'000'000;

// Reading a process's mappings is slow, and only that shows an exec or an unreaped death.
constexpr unsigned polls_between_close_looks = 20;

constexpr std::chrono::milliseconds shortest_shown_wait{100};

}  // namespace

protocol::Time monotonic_now() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A process of another pid namespace that cleat cannot see has the id 0.
bool Journals::Entry::is_alive() const {
    return delivery.pid == 0 || has_mapped(delivery.pid, inode, protocol::journal_name);
}

// That a process was stopped from outside shows only in the program's status, which comes a moment later.
bool Journals::Entry::may_be_stopped() {
    constexpr protocol::Time status_delay_ns = 500'000'000;
    if (stop || reader->header().exited) return false;
    if (!found_ended) found_ended = monotonic_now();
    return monotonic_now() - *found_ended < status_delay_ns;
}

bool Journals::try_to_map(Entry& entry) {
    if (entry.reader) return true;
    try {
        const auto bytes = entry.file.emplace(entry.delivery.journal.get()).bytes();
        if (bytes.size() < sizeof(protocol::Header)) throw Failure("its journal is too short");
        entry.reader.emplace(bytes);
        entry.delivery.journal = Descriptor();
    } catch (const Failure& failure) {
        entry.delivery.unchecked = failure.what();
    }
    return entry.reader.has_value();
}

void Journals::receive() {
    while (auto delivery = mailbox_.receive()) {
        struct stat status{};
        if (!delivery->journal || fstat(delivery->journal.get(), &status) != 0) {
            note_unchecked(*delivery);
            continue;
        }
        try_to_map(entries_.emplace_back(std::move(*delivery), status.st_ino));
    }
}

void Journals::note_distress(int pid, int error) {
    note_unchecked({.pid = pid,
                    .program = name_of_process(pid),
                    .journal = Descriptor(),
                    .unchecked = fmt::format("it could not reach cleat: {}", std::strerror(error))});
}

void Journals::note_unchecked(const Delivery& delivery) {
    const report::Process process{
        .pid = delivery.pid, .program = delivery.program, .unchecked = delivery.unchecked};
    ended_.add({.processes = {process}});
}

void Journals::poll(const Announcer& announce) {
    receive();
    put_away_ended(++polls_ % polls_between_close_looks == 0);
    for (Entry& entry : entries_) {
        if (!try_to_map(entry) || entry.reader->header().exited) continue;
        if (entry.stop && monotonic_now() - entry.stop->time > longest_stop_ns) entry.stop.reset();
        announce_due(entry, announce);
    }
}

void Journals::put_away_ended(bool look_closely) {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
        const bool is_gone = kill(entry->delivery.pid, 0) != 0 && errno == ESRCH;
        if ((is_gone || (look_closely && !entry->is_alive())) && try_to_map(*entry) &&
            !entry->may_be_stopped()) {
            put_away(*entry);
            entry = entries_.erase(entry);
        } else {
            ++entry;
        }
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

void Journals::note_stop(bool is_timeout) {
    receive();
    const protocol::Time now = monotonic_now();
    for (Entry& entry : entries_) {
        if (!entry.reader || entry.stop || entry.reader->header().exited) continue;
        entry.stop = report::stop_at(now, *entry.reader);
        entry.stop->is_timeout = is_timeout;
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

void Journals::put_away(Entry& entry) {
    if (!try_to_map(entry)) return note_unchecked(entry.delivery);
    report::Ending ending{entry.is_running(), entry.stop};
    if (ending.running || (!ending.stop && was_left_stuck(entry))) {
        ending.stop = report::stop_at(monotonic_now(), *entry.reader);
    }
    ended_.add(report::collect(*entry.reader, ending, symbolizer_));
}

report::Report Journals::snapshot(bool with_recordings) {
    receive();
    put_away_ended(false);
    // A thread that is in the same wait a moment later is worth showing; a busy one is always in some wait.
    std::map<const protocol::ThreadSlot*, std::uint64_t> calls_before;
    for (const Entry& entry : entries_) {
        if (!entry.reader) continue;
        for (const protocol::ThreadSlot& thread : entry.reader->header().threads) {
            if (thread.waiting_in != 0) calls_before.emplace(&thread, thread.calls);
        }
    }
    if (!calls_before.empty()) std::this_thread::sleep_for(shortest_shown_wait);

    std::vector<report::Report> reports;
    for (Entry& entry : entries_) {
        if (!entry.reader) continue;
        report::Ending ending{.running = entry.is_running(), .with_recording = with_recordings};
        ending.is_snapshot = ending.running;
        ending.stop = ending.running ? report::Stop{.time = monotonic_now()} : entry.stop;
        for (const protocol::ThreadSlot& thread : entry.reader->header().threads) {
            const report::RawWait wait{thread.waiting_in, thread.waiting_for};
            const auto before = calls_before.find(&thread);
            if (ending.running && wait.in != 0 && before != calls_before.end() &&
                before->second == thread.calls)
                ending.stop->waits.push_back(wait);
        }
        reports.push_back(report::collect(*entry.reader, ending, symbolizer_));
    }
    return ended_.merged_with(std::move(reports));
}

report::Report Journals::collect() {
    receive();
    // Those that are mapped go first, to make room for the others.
    entries_.sort([](const Entry& a, const Entry& b) { return a.reader && !b.reader; });
    for (; !entries_.empty(); entries_.pop_front()) put_away(entries_.front());
    return std::move(ended_).merged_with({});
}

}  // namespace cleat::cli
