#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

using twin::Use;

struct Fate {
    Use use = Use::unknown;
    /// For a staged value, the local memory that it goes to.
    const clang::Expr* staged_in = nullptr;

    /// It goes on as one component of a vector, or only unless one of these assignments replaces it.
    bool is_partial = false;
    std::vector<const clang::Stmt*> overwrites;

    bool matters() const { return use >= Use::copied && !is_partial; }
};

Fate fate_of(const Kernel& kernel, const clang::Expr& value);
/// For the old value that `x += y` or `++x` reads.
Fate fate_of_updated(const Kernel& kernel, const clang::Expr& update);
/// Whether it is `&=` or `|=`, with which code builds a value bit by bit.
bool sets_bits(const clang::Expr& update);

}  // namespace cleat::rewriter
