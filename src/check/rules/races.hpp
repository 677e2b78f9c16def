#pragma once

#include "check/findings/verdicts.hpp"
#include "check/model/command.hpp"

namespace cleat::rules {

/// race: checks a command against the history of what it touches, and adds it to that history.
[[gnu::noinline]] void check_races(const Command& command, const Findings& findings, Verdicts& verdicts);

/// Adds a command that is known to have no race.
void record_accesses(const Command& command);

/// Whether no rule can object to a kernel's access: nothing but the in-order queue with this chain has the
/// memory.
inline bool is_private(const Storage& storage, const Chain& chain) {
    return storage.mappings.empty() && storage.host_memory.empty() && storage.history.belongs_to(chain);
}

}  // namespace cleat::rules
