#include "rewriter/value_use.hpp"

#include "rewriter/access.hpp"

namespace cleat::rewriter {

using namespace clang;

namespace {

bool is_jump(const Stmt& statement) { return isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(statement); }
bool is_loop(const Stmt& statement) { return isa<ForStmt, WhileStmt, DoStmt>(statement); }

const Expr* condition_of(const Stmt& statement) {
    if (const auto* branch = dyn_cast<IfStmt>(&statement)) return branch->getCond();
    if (const auto* loop = dyn_cast<ForStmt>(&statement)) return loop->getCond();
    if (const auto* loop = dyn_cast<WhileStmt>(&statement)) return loop->getCond();
    if (const auto* loop = dyn_cast<DoStmt>(&statement)) return loop->getCond();
    const auto* choice = dyn_cast<SwitchStmt>(&statement);
    return choice ? choice->getCond() : nullptr;
}

Use computed(Use use) {
    return use == Use::unknown ? use : use < Use::copied ? Use::staged_result : Use::used;
}

class UseSearch {
public:
    explicit UseSearch(const Kernel& kernel) : kernel_{kernel} {}

    Use of(const Expr& value) {
        const Stmt* parent = kernel_.parent(value);
        if (!parent || --steps_left_ < 0) return Use::unknown;
        if (condition_of(*parent) == &value) return Use::used;
        if (const auto* declarations = dyn_cast<DeclStmt>(parent)) {
            for (const Decl* declared : declarations->decls()) {
                const auto* variable = dyn_cast<VarDecl>(declared);
                if (variable && variable->getInit() == &value) return of_variable(variable, *parent);
            }
        }
        if (isa<ReturnStmt>(parent)) {
            const Expr* call = kernel_.only_call_around(*parent);
            return call ? of(*call) : Use::unknown;
        }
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
        return isa<UnaryOperator>(outer) ? computed(of(*outer)) : Use::unknown;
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

    /// But for its use.
    Fate fate;

private:
    Use of_operand(const BinaryOperator& binary, const Expr& value) {
        // A mask may leave out the undefined bits.
        if (binary.getOpcode() == BO_And || binary.getOpcode() == BO_AndAssign) return Use::unknown;
        if (binary.isCommaOp()) return binary.getRHS() == &value ? of(binary) : Use::unknown;
        if (binary.isLogicalOp() && binary.getLHS() == &value) return Use::unknown;
        if (binary.getOpcode() == BO_Assign) return of_stored(binary);
        return computed(binary.isAssignmentOp() ? of_stored(binary) : of(binary));
    }

    Use of_argument(const CallExpr& call, const Expr& value) {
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
        return computed(of(call));
    }

    /// Looks for a use that has to follow the definition.
    Use of_variable(const VarDecl* variable, const Stmt& definition) {
        if (!kernel_.is_plain(variable)) return Use::unknown;
        const auto overwrites = [&](const Stmt& statement) {
            const auto* binary = dyn_cast<BinaryOperator>(&statement);
            const auto path = binary && binary->getOpcode() == BO_Assign
                                  ? Path::of(kernel_, *binary->getLHS())
                                  : std::nullopt;
            return path && path->variable == variable;
        };
        Use most = Use::unknown;
        for (const Stmt *inner = &definition, *outer; (outer = kernel_.parent(*inner)); inner = outer) {
            if (is_loop(*outer) && contains(outer, overwrites)) break;
            if (!isa<CompoundStmt>(outer)) continue;
            for (auto next = std::next(llvm::find(outer->children(), inner)); next != outer->child_end();
                 ++next) {
                most = std::max(most, surely_in(*next, variable));
                if (most >= Use::copied || overwrites(**next) || contains(*next, is_jump)) return most;
                if (!contains(*next, overwrites)) continue;
                if (most != Use::unknown) return most;
                fate.is_partial = true;
                walk(*next, [&](const Stmt& part) {
                    if (overwrites(part)) fate.overwrites.push_back(&part);
                });
            }
        }
        return most;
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
    const Use stored = search.of_stored(update);
    search.fate.use = computed(std::max(stored, search.of(update)));
    return search.fate;
}

bool sets_bits(const Expr& update) {
    const auto* binary = dyn_cast<BinaryOperator>(&update);
    return binary && (binary->getOpcode() == BO_AndAssign || binary->getOpcode() == BO_OrAssign);
}

}  // namespace cleat::rewriter
