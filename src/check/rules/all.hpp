#pragma once

#include <memory>

#include "check/track/context.hpp"

namespace cleat::rules {

/// The recorder and every rule.
std::unique_ptr<Listener> all_rules(const Context& context);

}  // namespace cleat::rules
