// Tells the files that cleat wrote from all others.
#pragma once

#include <string_view>

namespace cleat::report {

enum class Format { other, report, merged_report, sarif, page, trace, suppressions, baseline };

/// Knows the files of every release, also after a tool has laid their JSON out anew.
Format recognize(std::string_view text);

}  // namespace cleat::report
