#pragma once

#include "rewriter/access.hpp"
#include "rewriter/value_use.hpp"

namespace cleat::rewriter {

/// Numbers a kernel's objects and sites, for the twin and the proofs alike.
class Catalogue {
public:
    Catalogue(const Kernel& kernel, twin::Plan& plan);

    std::uint32_t object_of(const clang::VarDecl& variable);
    /// `part` tells apart the sites of one expression.
    std::uint32_t add_site(const clang::Stmt& at, twin::Site site, unsigned part = 0);
    std::optional<std::uint32_t> site_of(const clang::Stmt& at, unsigned part = 0) const;

    /// The sites that it speaks of may be yet to come.
    void note_fate(std::uint32_t site, const Fate& fate);
    /// Whether an assignment may replace a value whose fate is noted.
    bool is_awaited_overwrite(const clang::Stmt& assignment) const {
        return overwrites_.contains(&assignment);
    }
    /// Once all sites are there.
    void link_fates();

    twin::Plan& plan() const { return plan_; }

private:
    twin::Object describe_parameter(const clang::ParmVarDecl& parameter) const;

    const Kernel& kernel_;
    twin::Plan& plan_;
    std::map<const clang::VarDecl*, std::uint32_t> objects_;
    std::map<std::pair<const clang::Stmt*, unsigned>, std::uint32_t> sites_;
    std::map<std::uint32_t, Fate> fates_;
    std::set<const clang::Stmt*> overwrites_;
};

/// Notes in the plan what the kernel's calls and operators show: whether it synchronizes unseen, and what it
/// needs of its range and its options.
void survey(const Kernel& kernel, bool promises_finite_math, twin::Plan& plan);

/// For a plan that has all its sites.
std::uint64_t longest_trace(const Kernel& kernel, const twin::Plan& plan);

}  // namespace cleat::rewriter
