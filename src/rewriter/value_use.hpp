#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

/// What surely becomes of a value. Real kernels load undefined values that they never use, so where the
/// source leaves any doubt, the answer is `unknown`.
enum class Use {
    unknown,
    /// It goes to global memory as it is.
    copied,
    /// It decides a branch or an address, or a result that goes to global memory.
    used,
};

Use use_of(const Kernel& kernel, const clang::Expr& value);
/// For the old value that `x += y` or `++x` reads.
Use use_of_updated(const Kernel& kernel, const clang::Expr& update);

}  // namespace cleat::rewriter
