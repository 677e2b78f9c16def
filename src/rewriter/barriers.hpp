// Which branches lead to a barrier. CPU drivers take such a branch to go one way for a whole group, so by the
// time of the barrier no divergence is left to see. The twin notes where each work-item is heading instead.
#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

/// A barrier, or another function that all of a group must reach.
bool is_collective(const clang::Stmt& statement);

/// Whether it, or a function that it calls, has such a call.
bool has_collective(const clang::Stmt* statement);

struct Heading {
    /// The collective call that is sure to come next, or null.
    const clang::Stmt* collective = nullptr;
    /// The kernel is sure to return before any.
    bool leaves = false;
};

/// Where a work-item goes when the condition of an `if` or a loop is true, and when it is false.
std::array<Heading, 2> headings_of(const Kernel& kernel, const clang::Stmt& branch);

}  // namespace cleat::rewriter
