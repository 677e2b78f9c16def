#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

using twin::Use;

struct Fate {
    /// A variable that the value surely gets into, through its initializer or an assignment.
    struct Holder {
        const clang::VarDecl* variable;
        const clang::Expr* definition;
        bool is_computed;
    };

    Use use = Use::unknown;
    /// For a staged value, the local memory that it goes to.
    const clang::Expr* staged_in = nullptr;

    /// It goes on as one component of a vector, or only unless one of these assignments replaces it.
    bool is_partial = false;
    std::vector<const clang::Stmt*> overwrites;
    std::vector<Holder> holders;

    bool matters() const { return use >= Use::copied && !is_partial; }
};

Fate fate_of(const Kernel& kernel, const clang::Expr& value);
/// For the old value that `x += y` or `++x` reads.
Fate fate_of_updated(const Kernel& kernel, const clang::Expr& update);

/// Where a scalar or a vector variable loses its value, and the loads of it that matter.
struct Life {
    std::vector<const clang::Expr*> overwrites;
    std::vector<std::pair<const clang::Expr*, Use>> uses;
};

Life life_of(const Kernel& kernel, const clang::VarDecl& variable);

/// Whether it is an update spelt as an assignment, such as `s = s + x` or `s = fmax(x, s)`.
bool carries_on(const Kernel& kernel, const clang::Stmt& statement);
/// Whether it is `&=` or `|=`, with which code builds a value bit by bit.
bool sets_bits(const clang::Expr& update);

}  // namespace cleat::rewriter
