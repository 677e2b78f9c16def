// The journals of one run's processes.
#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <optional>
#include <set>
#include <string>

#include "cli/io/files.hpp"
#include "report/read/collect.hpp"

namespace cleat::cli {

/// Told of a finding that may be why a process hangs. `stuck` is for one that may yet be withdrawn.
using Announcer = std::function<void(const report::Finding& finding, bool stuck)>;

protocol::Time monotonic_now();

class Journals {
public:
    const std::filesystem::path& directory() const { return directory_.path(); }

    /// Announces what is due, each finding once.
    void poll(const Announcer& announce);

    /// Notes what each live process is doing, because it is being stopped from outside.
    void note_stop();

    /// Whether a process that was told to stop has yet to end.
    bool any_still_stopping() const;

    report::Report collect();

private:
    struct Entry {
        explicit Entry(const std::filesystem::path& file_path) : path(file_path), file(file_path) {}

        bool is_running() const;

        std::filesystem::path path;
        MappedFile file;
        std::optional<report::JournalReader> reader;
        bool ended = false;
        std::optional<report::Stop> stop;
        std::set<protocol::Id> announced;
    };

    void open_new();
    void announce_due(Entry& entry, const Announcer& announce);
    static bool was_left_stuck(Entry& entry);

    TemporaryDirectory directory_;
    std::set<std::filesystem::path> opened_;
    std::list<Entry> entries_;
    std::set<std::string> announced_identities_;
    report::Symbolizer symbolizer_;
};

}  // namespace cleat::cli
