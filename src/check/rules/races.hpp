#pragma once

#include "check/model/command.hpp"
#include "check/rules/verdicts.hpp"

namespace cleat::rules {

/// race: checks a command against the history of what it touches, and adds it to that history.
void check_races(const Command& command, const Findings& findings, Verdicts& verdicts);

}  // namespace cleat::rules
