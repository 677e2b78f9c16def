// The report as one page that needs no other file. Its markup, style and scripts are in page/.
#pragma once

#include <string>

#include "report/data/report.hpp"

namespace cleat::report {

std::string to_html(const Report& report);

}  // namespace cleat::report
