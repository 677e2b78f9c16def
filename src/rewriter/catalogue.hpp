#pragma once

#include "rewriter/access.hpp"

namespace cleat::rewriter {

/// Numbers a kernel's objects and sites, for the twin and the proofs alike.
class Catalogue {
public:
    Catalogue(const Kernel& kernel, twin::Plan& plan);

    std::uint32_t object_of(const clang::VarDecl& variable);
    /// `part` tells apart the sites of one expression.
    std::uint32_t add_site(const clang::Stmt& at, twin::Site site, unsigned part = 0);
    std::optional<std::uint32_t> site_of(const clang::Stmt& at, unsigned part = 0) const;

    twin::Plan& plan() const { return plan_; }

private:
    twin::Object describe_parameter(const clang::ParmVarDecl& parameter) const;

    const Kernel& kernel_;
    twin::Plan& plan_;
    std::map<const clang::VarDecl*, std::uint32_t> objects_;
    std::map<std::pair<const clang::Stmt*, unsigned>, std::uint32_t> sites_;
};

/// Notes in the plan what the kernel's calls and operators show: how it synchronizes, and what it needs of
/// its range and its options.
void survey(const Kernel& kernel, bool promises_finite_math, twin::Plan& plan);

}  // namespace cleat::rewriter
