// Adds profiles up. Rows come out with the longest time first.
#pragma once

#include "report/data/profile.hpp"

namespace cleat::report {

/// Of devices with one name, the first is added to the first, and so on.
void add_profile(Profile& total, const Profile& more);

/// One row for each name and source line, whoever called it.
Profile::Rows by_line(const Profile::Rows& rows);

}  // namespace cleat::report
