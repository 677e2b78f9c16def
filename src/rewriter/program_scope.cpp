#include "rewriter/program_scope.hpp"

#include "rewriter/access.hpp"
#include "rewriter/refusal.hpp"

namespace cleat::rewriter {

using namespace clang;

namespace {

const VarDecl* named_by(const Stmt& statement) {
    const VarDecl* variable = variable_of(dyn_cast<DeclRefExpr>(&statement));
    return variable ? variable->getCanonicalDecl() : nullptr;
}

/// Whether each mention of it, in all the program's kernels and initializers, only leads to a load.
bool is_only_loaded(const Kernel& kernel, const VarDecl& variable) {
    int other_mentions = 0;
    bool has_block = false;
    const auto count = [&](const Stmt& statement) {
        has_block = has_block || isa<BlockExpr>(statement);
        if (named_by(statement) == &variable) ++other_mentions;
        const Expr* lvalue = loaded_by(&statement);
        const auto path = lvalue ? Path::of(kernel, *lvalue) : std::nullopt;
        if (path && path->variable && path->variable->getCanonicalDecl() == &variable) --other_mentions;
    };
    for (const Decl* declaration : kernel.ast().getTranslationUnitDecl()->decls()) {
        if (!kernel.is_in_source(*declaration)) continue;
        const auto* other = dyn_cast<VarDecl>(declaration);
        walk(other ? other->getInit() : declaration->getBody(), count);
    }
    return other_mentions == 0 && !has_block;
}

/// What it points to may change, though it does not itself.
bool has_pointer(const Kernel& kernel, QualType type) {
    const QualType element = kernel.ast().getBaseElementType(type);
    const RecordDecl* record = element->getAsRecordDecl();
    if (!record) return element->isPointerType();
    return llvm::any_of(record->fields(),
                        [&](const FieldDecl* field) { return has_pointer(kernel, field->getType()); });
}

}  // namespace

void refuse_changing_variables(const Kernel& kernel) {
    std::set<const VarDecl*> seen;
    kernel.walk_all([&](const Stmt& statement) {
        const VarDecl* variable = named_by(statement);
        if (!variable || !variable->hasGlobalStorage() || !seen.insert(variable).second) return;
        const QualType type = variable->getType();
        if (type.getAddressSpace() != LangAS::opencl_global || type.isConstant(kernel.ast())) return;
        if (variable->hasDefinition() && !has_pointer(kernel, type) && is_only_loaded(kernel, *variable))
            return;
        throw Refusal{"it uses '" + variable->getName().str() +
                      "', a variable at program scope that may change, which a twin cannot share"};
    });
}

}  // namespace cleat::rewriter
