#include "rewriter/synchronization.hpp"

namespace cleat::rewriter {

using namespace clang;

namespace {

bool is_async_copy(const Stmt& statement) { return builtin_name(statement).startswith("async_work_group_"); }

const VarDecl* event_variable(const Kernel& kernel, const CallExpr& call) {
    if (!is_async_copy(call)) {
        const auto* address = dyn_cast<UnaryOperator>(call.getArg(1)->IgnoreParenImpCasts());
        return address && address->getOpcode() == UO_AddrOf ? variable_of(address->getSubExpr()) : nullptr;
    }
    const VarDecl* declared = kernel.initialized_by(call);
    return declared ? declared : variable_of(target_of(*kernel.parent(call)));
}

/// Whether each mention of an event only starts a copy, joins one to it, or awaits it.
bool keeps_events_apart(const Kernel& kernel) {
    bool does = true;
    kernel.walk_all([&](const Stmt& statement) {
        const auto* name = dyn_cast<DeclRefExpr>(&statement);
        if (!name || !name->getType()->isEventT()) return;
        const Stmt* user = kernel.parent(*name);
        if (target_of(*user) == name) return;
        while (isa<ImplicitCastExpr, ParenExpr, UnaryOperator>(user)) user = kernel.parent(*user);
        does = does && (is_async_copy(*user) || builtin_name(*user) == "wait_group_events") &&
               event_variable(kernel, cast<CallExpr>(*user)) == variable_of(name);
    });
    return does;
}

}  // namespace

bool may_acquire(const Kernel& kernel, const CallExpr& atomic) {
    const Stmt* parent = kernel.parent(atomic);
    const auto* branch = dyn_cast<IfStmt>(parent);
    if (atomic.getType()->isVoidType() || isa<CompoundStmt>(parent) ||
        (branch && branch->getCond() != &atomic))
        return false;
    const llvm::StringRef name = builtin_name(atomic);
    bool does = name.contains("xchg") || name.contains("exchange") || name.startswith("atomic_load") ||
                name.startswith("atomic_fetch") || name.startswith("atomic_flag");
    // The older atomics order nothing by themselves.
    kernel.walk_all([&](const Stmt& statement) { does = does || builtin_name(statement).endswith("fence"); });
    return does;
}

std::uint32_t event_of(const Kernel& kernel, const CallExpr& call) {
    const VarDecl* variable = event_variable(kernel, call);
    return variable && keeps_events_apart(kernel) ? kernel.begin_of(variable->getLocation()) : 0;
}

}  // namespace cleat::rewriter
