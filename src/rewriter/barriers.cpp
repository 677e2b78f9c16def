#include "rewriter/barriers.hpp"

namespace cleat::rewriter {

using namespace clang;

namespace {

/// None if the statement surely ends without a collective call. An empty heading if that cannot be told.
using Outcome = std::optional<Heading>;

bool has_collective_within(const Stmt* statement, int depth) {
    constexpr int deepest = 16;
    return contains(statement, [&](const Stmt& inner) {
        const FunctionDecl* callee = own_callee(inner);
        return is_collective(inner) ||
               (callee && (depth == deepest || has_collective_within(callee->getBody(), depth + 1)));
    });
}

Outcome outcome_of(const Stmt* statement, bool is_in_entry) {
    if (!statement) return std::nullopt;
    if (is_collective(*statement)) return Heading{statement};
    if (const auto* exit = dyn_cast<ReturnStmt>(statement))
        return Heading{nullptr, is_in_entry && !has_collective(exit)};
    if (isa<CompoundStmt>(statement)) {
        for (const Stmt* child : statement->children()) {
            if (const Outcome outcome = outcome_of(child, is_in_entry)) return outcome;
        }
        return std::nullopt;
    }
    if (const auto* call = dyn_cast<CallExpr>(statement); call && own_callee(*call) && has_collective(call)) {
        const bool in_arguments =
            llvm::any_of(call->arguments(), [](const Expr* argument) { return has_collective(argument); });
        return in_arguments ? Heading{} : outcome_of(own_callee(*call)->getBody(), false).value_or(Heading{});
    }
    const bool may_jump = contains(statement, [](const Stmt& inner) {
        return isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(inner);
    });
    return may_jump || has_collective(statement) ? Outcome{Heading{}} : std::nullopt;
}

}  // namespace

bool is_collective(const Stmt& statement) {
    const llvm::StringRef name = builtin_name(statement);
    return name == "barrier" || name.startswith("work_group_") || name == "wait_group_events" ||
           name.startswith("async_work_group_");
}

bool has_collective(const Stmt* statement) { return has_collective_within(statement, 0); }

std::array<Heading, 2> headings_of(const Kernel& kernel, const Stmt& branch) {
    const Stmt* outermost = &branch;
    while (kernel.parent(*outermost)) outermost = kernel.parent(*outermost);
    const bool is_in_entry = outermost == kernel.entry().getBody();

    const auto* choice = dyn_cast<IfStmt>(&branch);
    const Stmt* body = choice                 ? choice->getThen()
                       : isa<DoStmt>(branch)  ? cast<DoStmt>(branch).getBody()
                       : isa<ForStmt>(branch) ? cast<ForStmt>(branch).getBody()
                                              : cast<WhileStmt>(branch).getBody();
    std::array outcomes{outcome_of(body, is_in_entry),
                        outcome_of(choice ? choice->getElse() : nullptr, is_in_entry)};
    const auto leaves = [](const Outcome& outcome) { return outcome && outcome->leaves; };
    const Stmt* block = kernel.parent(branch);
    if (choice && isa<CompoundStmt>(block) && std::ranges::any_of(outcomes, leaves)) {
        Outcome rest;
        for (auto next = std::next(llvm::find(block->children(), &branch));
             !rest && next != block->child_end(); ++next) {
            rest = outcome_of(*next, is_in_entry);
        }
        for (Outcome& outcome : outcomes) outcome = outcome ? outcome : rest;
    }
    if (!has_collective(kernel.entry().getBody())) return {};
    return {outcomes[0].value_or(Heading{}), outcomes[1].value_or(Heading{})};
}

}  // namespace cleat::rewriter
