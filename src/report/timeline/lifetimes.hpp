// When objects were deleted, by the specification's rules. Drivers' own counts disagree with each other.
#pragma once

#include <vector>

#include "report/data/recording.hpp"

namespace cleat::report {

/// Each has an element for every object.
struct Lifetimes {
    /// When the program gave up its last reference.
    std::vector<Time> let_go;
    /// When commands, callbacks and children had let go of it too.
    std::vector<Time> deleted;
};

Lifetimes lifetimes_of(const Recording& recording);

/// The memory that is the object's own, and not a view of its parent's.
std::int64_t own_bytes(const Recording& recording, Row object);

}  // namespace cleat::report
