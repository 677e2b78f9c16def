#pragma once

#include "rewriter/access.hpp"
#include "rewriter/build_options.hpp"
#include "rewriter/fates.hpp"

namespace cleat::rewriter {

/// Numbers a kernel's objects and sites, for the twin and the proofs alike.
class Catalogue {
public:
    Catalogue(const Kernel& kernel, twin::Plan& plan);

    std::uint32_t object_of(const clang::VarDecl& variable);
    std::uint32_t object_of(const clang::StringLiteral& literal);
    /// `part` tells apart the sites of one expression.
    std::uint32_t add_site(const clang::Stmt& at, twin::Site site, unsigned part = 0);
    std::optional<std::uint32_t> site_of(const clang::Stmt& at, unsigned part = 0) const;

    /// Whether the twin has to trace that a work-item has evaluated this.
    bool is_awaited(const clang::Stmt& statement) const { return fates_.is_passage(statement); }
    std::uint32_t add_passage(const clang::Stmt& at) {
        return add_site(at, {.kind = twin::Site::Kind::passing, .is_unprovable = false}, passage_part);
    }
    std::optional<std::uint32_t> passage_of(const clang::Stmt& at) const { return site_of(at, passage_part); }
    /// Once all sites are there.
    void link_fates() const { fates_.link(*this); }

    /// Whether some assignment to a place of this spelling may store the value that is there.
    bool may_be_stored_back(const clang::Expr& lvalue) const {
        return lvalue.getType()->isArithmeticType() && stored_back_.contains(kernel_.text_of(lvalue));
    }

    twin::Plan& plan() const { return plan_; }

private:
    static constexpr unsigned passage_part = 3;

    std::uint32_t add_object(twin::Object object);
    twin::Object describe_parameter(const clang::ParmVarDecl& parameter) const;

    const Kernel& kernel_;
    twin::Plan& plan_;
    std::map<const clang::VarDecl*, std::uint32_t> objects_;
    std::map<std::pair<const clang::Stmt*, unsigned>, std::uint32_t> sites_;
    const Fates fates_{kernel_};
    std::set<std::string> stored_back_;
};

/// Notes in the plan what the kernel's calls and operators show: whether it synchronizes unseen, and what it
/// needs of its range and its options.
void survey(const Kernel& kernel, const BuildOptions& options, twin::Plan& plan);

/// For a plan that has all its sites.
std::uint64_t longest_trace(const Kernel& kernel, const twin::Plan& plan);

}  // namespace cleat::rewriter
