#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// A rule that runs only under `cleat mend`, and plans what the program has left out.
class RepairRule : public Rule {
public:
    using Rule::Rule;

    /// A launch that no rule saw could not be repaired.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return {}; }
    static bool may_skip(const RepeatedArguments& /*repeat*/) { return false; }
};

}  // namespace cleat::rules
