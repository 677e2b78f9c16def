#pragma once

#include "rewriter/value_use.hpp"

namespace cleat::rewriter {

class Catalogue;

/// What becomes of each value that a kernel loads from shared memory. Where that depends on a work-item's
/// way, the twin traces the *passages* that decide it: the expressions that move, use or replace the value.
class Fates {
public:
    explicit Fates(const Kernel& kernel);

    bool is_passage(const clang::Stmt& statement) const { return passages_.contains(&statement); }
    /// Enters them in the plan, once that has all its sites.
    void link(const Catalogue& catalogue) const;

private:
    void add(const clang::Expr& access, Fate fate);
    void link_holder(const Catalogue& catalogue, const Fate::Holder& holder, twin::Site& site) const;

    const Kernel& kernel_;
    std::map<const clang::Stmt*, Fate> fates_;
    std::map<const clang::VarDecl*, Life> lives_;
    std::set<const clang::Stmt*> passages_;
};

}  // namespace cleat::rewriter
