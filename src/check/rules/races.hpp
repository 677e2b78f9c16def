#pragma once

#include "check/model/command.hpp"
#include "check/rules/verdicts.hpp"

namespace cleat::rules {

/// race: checks a command against the history of what it touches, and adds it to that history.
[[gnu::noinline]] void check_races(const Command& command, const Findings& findings, Verdicts& verdicts);

/// Adds a command that is known to have no race.
void record_accesses(const Command& command);

}  // namespace cleat::rules
