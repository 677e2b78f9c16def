// What `cleat mend` says of its repairs, and what `cleat check` says of `cleat mend`.
#pragma once

#include "report/data/report.hpp"

namespace cleat::report {

/// What the repair of this kind of fault does; empty if there is none.
std::string repair_of(std::string_view kind);

/// The report's repairs, with those of one kind at one place added up.
std::vector<Finding> repairs_by_place(const Report& report);
/// As "flushed the queue (200 times)".
std::string describe_repair(const Finding& repair);

bool is_mended(const Report& report);
/// The closing lines for a run of `cleat mend`.
std::vector<std::string> mend_totals(const Report& report);
/// For a run of `cleat check`; empty if it could repair nothing.
std::string offer_to_mend(const Report& report);

}  // namespace cleat::report
