// Idioms in which two work-items touch the same bytes in no order, and the result does not depend on that.
#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

/// An atomic that does no more if it is repeated, such as a maximum.
bool is_idempotent_atomic(const clang::Stmt& statement);

/// Whether a value only decides if such an atomic is worth making, as in `if (v > *m) atomic_max(m, v)`.
bool only_filters(const Kernel& kernel, const clang::Expr& value);

/// Whether an assignment to shared memory may choose the value that is there, as in `d[i] = min(d[i], v)`. A
/// sum does not count: where that changes nothing, it is the luck of a test's zeros.
bool may_store_back(const Kernel& kernel, const clang::Stmt& change);

}  // namespace cleat::rewriter
