// Fills in what earlier releases did not save.
#pragma once

#include "report/data/report.hpp"

namespace cleat::report {

/// Release 0.1 saved no `kind` or `code`. Both follow from its rule, severity and message.
void migrate_from_0_1(Finding& finding);

}  // namespace cleat::report
