#include "report/timeline/lifetimes.hpp"

namespace cleat::report {

Lifetimes lifetimes_of(const Recording& recording) {
    using Change = Recording::Change;
    std::vector<Time> let_go(recording.objects.size(), none);
    std::vector<int> open_callbacks(recording.objects.size());
    for (const Change& change : recording.changes) {
        if (change.what == Change::retained || change.what == Change::released) {
            let_go[change.object] = change.references == 0 ? change.time : none;
        }
        if (change.what == Change::callback_set) ++open_callbacks[change.object];
        if (change.what == Change::callback_returned) --open_callbacks[change.object];
    }

    std::vector<Time> deleted = let_go;
    const auto hold_until = [&](Row object, Time end) {
        if (object == none || deleted[object] == none) return;
        deleted[object] = end == none ? none : std::max(deleted[object], end);
    };
    for (const Change& change : recording.changes) {
        if (change.what == Change::callback_returned) hold_until(change.object, change.time);
    }
    for (const Recording::Command& command : recording.commands) {
        hold_until(recording.queues[command.queue].object, command.over());
    }
    for (const Recording::Hold& hold : recording.holds) {
        hold_until(hold.object, recording.commands[hold.command].over());
    }
    // Children come after their parents.
    for (Row object = std::ssize(recording.objects) - 1; object >= 0; --object) {
        if (open_callbacks[object] > 0) deleted[object] = none;
        hold_until(recording.objects[object].parent, deleted[object]);
    }
    return {std::move(let_go), std::move(deleted)};
}

std::int64_t own_bytes(const Recording& recording, Row object) {
    const Row parent = recording.objects[object].parent;
    return parent != none && recording.objects[parent].bytes > 0 ? 0 : recording.objects[object].bytes;
}

}  // namespace cleat::report
