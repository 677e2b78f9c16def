// unfinished-at-exit.
#pragma once

#include "check/findings/findings.hpp"
#include "check/model/command.hpp"
#include "check/model/model.hpp"

namespace cleat::rules {

/// Notes the command in its chain, which keeps the last one of each recent site.
void remember_work(const Command& command);

void report_unfinished(const Model& model, Findings& findings);

}  // namespace cleat::rules
