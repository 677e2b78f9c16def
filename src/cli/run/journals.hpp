// The journals of one run's processes.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <set>
#include <string>

#include "cli/io/files.hpp"
#include "cli/run/ended_processes.hpp"
#include "cli/run/mailbox.hpp"
#include "report/read/collect.hpp"

namespace cleat::cli {

/// Told of a finding that may be why a process hangs. `stuck` is for one that may yet be withdrawn.
using Announcer = std::function<void(const report::Finding& finding, bool stuck)>;

protocol::Time monotonic_now();

class Journals {
public:
    const protocol::MailboxAddress& address() const { return mailbox_.address(); }

    /// Takes the journals that have come.
    void receive();

    /// Notes a process that could not hand its journal over.
    void note_distress(int pid, int error);

    /// Announces what is due, each finding once, and puts away the journals of ended processes.
    void poll(const Announcer& announce);

    /// Notes what each live process is doing, because it is being stopped from outside.
    void note_stop(bool is_timeout = false);

    /// Whether a process that was told to stop has yet to end.
    bool any_still_stopping() const;

    /// The findings so far. It changes nothing.
    report::Report snapshot(bool with_recordings);

    report::Report collect();

private:
    struct Entry {
        Entry(Delivery delivered, ino_t file_inode) : delivery(std::move(delivered)), inode(file_inode) {}

        bool is_alive() const;
        /// For one that has ended.
        bool may_be_stopped();
        bool is_running() const { return !(reader && reader->header().exited) && is_alive(); }

        Delivery delivery;
        ino_t inode = 0;
        std::optional<MappedFile> file;  ///< Put off while cleat lacks the address space.
        std::optional<report::JournalReader> reader;
        std::optional<report::Stop> stop;
        std::optional<protocol::Time> found_ended;
        std::set<protocol::Id> announced;
    };

    static bool try_to_map(Entry& entry);
    void announce_due(Entry& entry, const Announcer& announce);
    static bool was_left_stuck(Entry& entry);
    void put_away(Entry& entry);
    void put_away_ended(bool look_closely);
    void note_unchecked(const Delivery& delivery);

    Mailbox mailbox_;
    std::list<Entry> entries_;
    EndedProcesses ended_;
    unsigned polls_ = 0;
    std::set<std::string> announced_identities_;
    report::Symbolizer symbolizer_;
};

}  // namespace cleat::cli
