#pragma once

#include <string>
#include <vector>

#include "check/model/types.hpp"

namespace cleat::model {

/// Why a call failed. Any of it may be unknown.
struct Cause {
    /// Another call that has a share in it.
    struct Clue {
        bool sets_argument = false;  ///< Otherwise it made an object.
        SiteId site = 0;
        std::string label;
    };

    explicit operator bool() const { return !condition.empty(); }

    /// The one that the call broke, with names and numbers.
    std::string condition;
    std::string fix;
    std::vector<Clue> clues;
    /// No program would try that to see whether it works.
    bool is_no_probe = false;
    /// What the driver itself said, or a build's log.
    std::string detail;
};

}  // namespace cleat::model
