#include "rewriter/harmless_access.hpp"

#include "rewriter/access.hpp"
#include "rewriter/value_use.hpp"

namespace cleat::rewriter {

using namespace clang;

namespace {

bool guards_atomic(const Kernel& kernel, const Stmt& branch) {
    if (contains(&branch, is_idempotent_atomic)) return true;
    const Stmt* block = kernel.parent(branch);
    return contains(&branch, is_jump) &&
           std::any_of(llvm::find(block->children(), &branch), block->child_end(),
                       [](const Stmt* later) { return contains(later, is_idempotent_atomic); });
}

bool only_filters(const Kernel& kernel, const Expr& value, bool may_be_kept) {
    const Stmt* parent = kernel.parent(value);
    if (isa<IfStmt>(parent)) return condition_of(*parent) == &value && guards_atomic(kernel, *parent);
    if (const VarDecl* variable = kernel.initialized_by(value)) {
        return may_be_kept && kernel.is_plain(variable) &&
               llvm::all_of(kernel.mentions_of(*variable),
                            [&](const Expr* mention) { return only_filters(kernel, *mention, false); });
    }
    return isa<ParenExpr, CastExpr, AsTypeExpr, UnaryOperator, BinaryOperator>(parent) &&
           !target_of(*parent) && only_filters(kernel, cast<Expr>(*parent), may_be_kept);
}

bool is_choice(const Expr& value) {
    constexpr llvm::StringLiteral choosers[] = {"min", "max", "fmin", "fmax", "clamp", "select"};
    const Expr* bare = value.IgnoreParenCasts();
    const auto* binary = dyn_cast<BinaryOperator>(bare);
    return isa<ConditionalOperator>(bare) || llvm::is_contained(choosers, builtin_name(*bare)) ||
           (binary &&
            (binary->isLogicalOp() || binary->getOpcode() == BO_Or || binary->getOpcode() == BO_And));
}

}  // namespace

bool is_idempotent_atomic(const Stmt& statement) {
    llvm::StringRef name = builtin_name(statement);
    if (!name.consume_front("atomic_") && !name.consume_front("atom_")) return false;
    name.consume_front("fetch_");
    name.consume_back("_explicit");
    constexpr llvm::StringLiteral operations[] = {"min", "max", "and", "or", "xchg", "exchange"};
    return llvm::is_contained(operations, name);
}

bool only_filters(const Kernel& kernel, const Expr& value) { return only_filters(kernel, value, true); }

bool may_store_back(const Kernel& kernel, const Stmt& change) {
    const auto* assignment = dyn_cast<BinaryOperator>(&change);
    if (!assignment || !assignment->isAssignmentOp()) return false;
    const Expr& target = *assignment->getLHS()->IgnoreParens();
    if (!is_shared(target.getType()) || !target.getType()->isArithmeticType()) return false;
    if (assignment->getOpcode() != BO_Assign) return sets_bits(*assignment);
    if (is_choice(*assignment->getRHS())) return true;
    const VarDecl* variable = variable_of(assignment->getRHS()->IgnoreParenImpCasts());
    const Expr* start = variable ? variable->getInit() : nullptr;
    if (!start || !kernel.is_plain(variable)) return false;
    if (is_choice(*start)) return true;
    // It starts as the old value, and is then replaced or not.
    const auto is_computed_on = [&](const Expr* mention) {
        const Stmt& user = *kernel.parent(*mention);
        const auto* binary = dyn_cast<BinaryOperator>(&user);
        return target_of(user) == mention && (!binary || binary->getOpcode() != BO_Assign ||
                                              (carries_on(kernel, user) && !is_choice(*binary->getRHS())));
    };
    return kernel.text_of(*start->IgnoreParenImpCasts()) == kernel.text_of(target) &&
           llvm::none_of(kernel.mentions_of(*variable), is_computed_on);
}

}  // namespace cleat::rewriter
