// Functions that the checker offers as an extension, with which a library tells what the driver's calls don't
// show.
#pragma once

#include <string_view>

namespace cleat::intercept {

/// Null for any other name.
void* annotation_named(std::string_view name);

}  // namespace cleat::intercept
