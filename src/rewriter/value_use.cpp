#include "rewriter/value_use.hpp"

#include <llvm/Support/SaveAndRestore.h>

#include "rewriter/access.hpp"

namespace cleat::rewriter {

using namespace clang;

namespace {

bool is_loop(const Stmt& statement) { return isa<ForStmt, WhileStmt, DoStmt>(statement); }

Use computed(Use use) {
    return use == Use::unknown ? use : use < Use::copied ? Use::staged_result : Use::used;
}

/// Whether the value is computed from the lvalue with this text, in a way that cannot drop it as a mask or a
/// shift can.
bool is_computed_from(const Kernel& kernel, const Expr& value, const std::string& lvalue) {
    constexpr llvm::StringLiteral arithmetic[] = {"mad",  "fma",  "mad24", "min",    "max",
                                                  "fmin", "fmax", "hypot", "add_sat"};
    const Expr* bare = value.IgnoreParens();
    if (const Expr* source = loaded_by(bare)) return kernel.text_of(*source) == lvalue;
    const auto* binary = dyn_cast<BinaryOperator>(bare);
    const bool passes_on = isa<CastExpr>(bare) || llvm::is_contained(arithmetic, builtin_name(*bare)) ||
                           (binary && (binary->isAdditiveOp() || binary->isMultiplicativeOp()));
    return passes_on && llvm::any_of(bare->children(), [&](const Stmt* operand) {
               return is_computed_from(kernel, cast<Expr>(*operand), lvalue);
           });
}

bool assigns_to(const Kernel& kernel, const Stmt& statement, const VarDecl* variable) {
    const auto* binary = dyn_cast<BinaryOperator>(&statement);
    const auto path =
        binary && binary->getOpcode() == BO_Assign ? Path::of(kernel, *binary->getLHS()) : std::nullopt;
    return path && path->variable == variable;
}

/// Whether an assignment or an increment may leave nothing of its target's old value.
bool replaces(const Kernel& kernel, const Stmt& change) {
    const auto* binary = dyn_cast<BinaryOperator>(&change);
    if (!binary) return false;
    return binary->getOpcode() == BO_Assign ? !carries_on(kernel, change)
                                            : sets_bits(*binary) || binary->isShiftAssignOp();
}

class UseSearch {
public:
    explicit UseSearch(const Kernel& kernel) : kernel_{kernel} {}

    Use of(const Expr& value) {
        const Stmt* parent = kernel_.parent(value);
        if (!parent || --steps_left_ < 0) return Use::unknown;
        if (condition_of(*parent) == &value) return Use::used;
        if (const VarDecl* variable = kernel_.initialized_by(value)) return of_variable(variable, value);
        if (isa<ReturnStmt>(parent)) return of_result(*parent);
        const auto* outer = dyn_cast<Expr>(parent);
        if (!outer) return Use::unknown;
        if (const auto* binary = dyn_cast<BinaryOperator>(outer)) return of_operand(*binary, value);
        if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(outer))
            return subscript->getIdx() == &value ? Use::used : Use::unknown;
        if (const auto* call = dyn_cast<CallExpr>(outer)) return of_argument(*call, value);
        if (const auto* choice = dyn_cast<ConditionalOperator>(outer)) {
            return choice->getCond()->getType()->isVectorType() ? Use::unknown : of(*outer);
        }
        if (isa<InitListExpr, CompoundLiteralExpr>(outer) && outer->getType()->isVectorType()) {
            fate.is_partial = true;
            return of(*outer);
        }
        if (isa<ParenExpr, CastExpr>(outer)) return of(*outer);
        return isa<UnaryOperator>(outer) ? computing([&] { return of(*outer); }) : Use::unknown;
    }

    /// Of what an assignment stores.
    Use of_stored(const Expr& assignment) {
        const Expr& target = *target_of(assignment);
        if (target.getType().getAddressSpace() == LangAS::opencl_global) return Use::copied;
        if (target.getType().getAddressSpace() != LangAS::opencl_local)
            return of_variable(variable_of(&target), assignment);
        if (fate.staged_in) return Use::unknown;
        fate.staged_in = target.IgnoreParens();
        return Use::staged;
    }

    /// Searches on from a result that the value has gone into.
    Use computing(llvm::function_ref<Use()> search) {
        const llvm::SaveAndRestore computes{is_computed_, true};
        return computed(search());
    }

    /// But for its use.
    Fate fate;

private:
    Use of_result(const Stmt& leaving) {
        if (calls_.empty()) {
            const Expr* call = kernel_.only_call_around(leaving);
            return call ? of(*call) : Use::unknown;
        }
        const CallExpr* call = calls_.pop_back_val();
        const Use use = of(*call);
        calls_.push_back(call);
        return use;
    }

    Use of_parameter(const CallExpr& call, const Expr& value) {
        const FunctionDecl& callee = *own_callee(call);
        const std::size_t index = std::distance(call.arg_begin(), llvm::find(call.arguments(), &value));
        if (index >= callee.getNumParams() || !kernel_.is_plain(callee.getParamDecl(index)))
            return Use::unknown;
        const Stmt& body = *callee.getBody();
        Use most = Use::unknown;
        calls_.push_back(&call);
        search_block(body.child_begin(), body.child_end(), callee.getParamDecl(index), most);
        calls_.pop_back();
        return most;
    }

    Use of_operand(const BinaryOperator& binary, const Expr& value) {
        // A mask may leave out the undefined bits.
        if (binary.getOpcode() == BO_And || binary.getOpcode() == BO_AndAssign) return Use::unknown;
        if (binary.isCommaOp()) return binary.getRHS() == &value ? of(binary) : Use::unknown;
        if (binary.isLogicalOp() && binary.getLHS() == &value) return Use::unknown;
        if (binary.getOpcode() == BO_Assign) return of_stored(binary);
        return computing([&] { return binary.isAssignmentOp() ? of_stored(binary) : of(binary); });
    }

    Use of_argument(const CallExpr& call, const Expr& value) {
        if (own_callee(call)) return of_parameter(call, value);
        const llvm::StringRef name = builtin_name(call);
        if (name.empty() || name.contains("select") || name.contains("shuffle") || name.contains("group"))
            return Use::unknown;
        if (name.startswith("write_image")) return Use::copied;
        for (const BuiltinAccess& access : accesses_of(kernel_, call)) {
            if (!access.value || call.getArg(*access.value) != &value)
                return name.contains("xchg") ? Use::unknown : Use::used;
            const bool is_global =
                call.getArg(access.pointer)->getType()->getPointeeType().getAddressSpace() ==
                LangAS::opencl_global;
            return is_global ? Use::copied : Use::unknown;
        }
        return computing([&] { return of(call); });
    }

    bool overwrites(const Stmt& statement, const VarDecl* variable) const {
        return assigns_to(kernel_, statement, variable) && !carries_on(kernel_, statement);
    }
    bool has_overwrite(const Stmt* statement, const VarDecl* variable) const {
        return contains(statement, [&](const Stmt& inner) { return overwrites(inner, variable); });
    }

    /// Looks for a use that has to follow the definition, which is an initializer or an assignment.
    Use of_variable(const VarDecl* variable, const Expr& definition) {
        if (!kernel_.is_plain(variable)) return Use::unknown;
        const QualType type = variable->getType();
        // The trace does not show calls, so it could not tell one call's values from another's.
        const bool may_hold = calls_.empty() && !isa<ParmVarDecl>(variable) &&
                              (type->isArithmeticType() || type->isVectorType());
        if (may_hold && !fate.is_partial &&
            std::ranges::count(fate.holders, variable, &Fate::Holder::variable) == 0)
            fate.holders.push_back({variable, &definition, is_computed_});
        Use most = Use::unknown;
        for (const Stmt *inner = &definition, *outer; (outer = kernel_.parent(*inner)); inner = outer) {
            if (is_loop(*outer) && has_overwrite(outer, variable)) break;
            if (isa<CompoundStmt>(outer) && !search_block(std::next(llvm::find(outer->children(), inner)),
                                                          outer->child_end(), variable, most))
                break;
        }
        return most;
    }

    /// Raises `most` by the statements' uses. Returns whether the search goes on behind them.
    bool search_block(Stmt::const_child_iterator next, Stmt::const_child_iterator end,
                      const VarDecl* variable, Use& most) {
        for (; next != end; ++next) {
            most = std::max(most, surely_in(*next, variable));
            if (most >= Use::copied || assigns_to(kernel_, **next, variable) || contains(*next, is_jump))
                return false;
            if (!has_overwrite(*next, variable)) continue;
            if (most != Use::unknown) return false;
            fate.is_partial = true;
            walk(*next, [&](const Stmt& part) {
                if (overwrites(part, variable)) fate.overwrites.push_back(&part);
            });
        }
        return true;
    }

    Use surely_in(const Stmt* statement, const VarDecl* variable) {
        if (!statement || isa<UnaryExprOrTypeTraitExpr>(statement)) return Use::unknown;
        if (const auto* load = dyn_cast<ImplicitCastExpr>(statement);
            load && variable_of(load->getSubExpr()) == variable)
            return of(*load);
        if (const Expr* condition = condition_of(*statement))
            return isa<DoStmt>(statement) ? Use::unknown : surely_in(condition, variable);
        if (const auto* choice = dyn_cast<ConditionalOperator>(statement))
            return surely_in(choice->getCond(), variable);
        if (const auto* binary = dyn_cast<BinaryOperator>(statement); binary && binary->isLogicalOp())
            return surely_in(binary->getLHS(), variable);
        if (!isa<Expr, DeclStmt, ReturnStmt>(statement)) return Use::unknown;
        Use most = Use::unknown;
        for (const Stmt* child : statement->children()) most = std::max(most, surely_in(child, variable));
        return most;
    }

    const Kernel& kernel_;
    /// Those that the search has followed an argument into.
    llvm::SmallVector<const CallExpr*> calls_;
    bool is_computed_ = false;
    int steps_left_ = 200;
};

}  // namespace

Fate fate_of(const Kernel& kernel, const Expr& value) {
    UseSearch search{kernel};
    search.fate.use = search.of(value);
    return search.fate;
}

Fate fate_of_updated(const Kernel& kernel, const Expr& update) {
    if (sets_bits(update)) return {};
    UseSearch search{kernel};
    search.fate.use = search.computing([&] {
        const Use stored = search.of_stored(update);
        return std::max(stored, search.of(update));
    });
    return search.fate;
}

Life life_of(const Kernel& kernel, const VarDecl& variable) {
    Life life;
    if (variable.getInit()) life.overwrites.push_back(variable.getInit());
    for (const Expr* mention : kernel.mentions_of(variable)) {
        const Stmt* user = kernel.parent(*mention);
        while (isa<ParenExpr, ExtVectorElementExpr, ArraySubscriptExpr>(user)) user = kernel.parent(*user);
        if (target_of(*user) && replaces(kernel, *user)) life.overwrites.push_back(cast<Expr>(user));
        if (loaded_by(user) != mention) continue;
        if (const Fate fate = fate_of(kernel, cast<Expr>(*user)); fate.matters())
            life.uses.emplace_back(cast<Expr>(user), fate.use);
    }
    return life;
}

bool carries_on(const Kernel& kernel, const Stmt& statement) {
    const auto* binary = dyn_cast<BinaryOperator>(&statement);
    return binary && binary->getOpcode() == BO_Assign &&
           is_computed_from(kernel, *binary->getRHS(), kernel.text_of(*binary->getLHS()->IgnoreParens()));
}

bool sets_bits(const Expr& update) {
    const auto* binary = dyn_cast<BinaryOperator>(&update);
    return binary && (binary->getOpcode() == BO_AndAssign || binary->getOpcode() == BO_OrAssign);
}

}  // namespace cleat::rewriter
