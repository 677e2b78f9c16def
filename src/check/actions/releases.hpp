// Releases that `cleat mend` passes on to the driver, at once or after it has kept the object.
#pragma once

#include "check/process/session.hpp"

namespace cleat::intercept {

/// Before the driver hears of a release.
void part_with(Session& session, const model::Object& object);

/// Releases objects that were kept.
void let_go(Session& session, std::span<const model::Ref<const model::Object>> objects);

}  // namespace cleat::intercept
