#include "rewriter/origins.hpp"

#include <fmt/format.h>

namespace cleat::rewriter {

using namespace clang;

namespace {

constexpr char unknown_origin[] = "__CLEAT_UNKNOWN";

const char* address_macro(QualType object) {
    switch (object.getAddressSpace()) {
        case LangAS::opencl_local: return "__CLEAT_LOCAL_ADDRESS";
        case LangAS::opencl_private: return "__CLEAT_PRIVATE_ADDRESS";
        default: return "__CLEAT_ADDRESS";
    }
}

}  // namespace

bool needs_lookup(const Kernel& kernel, const Stmt& statement) {
    const auto* pointer = dyn_cast<Expr>(&statement);
    if (!pointer || !pointer->getType()->isPointerType()) return false;
    const LangAS space = pointer->getType()->getPointeeType().getAddressSpace();
    if (space != LangAS::opencl_global && space != LangAS::opencl_generic) return false;
    if (const Expr* source = loaded_by(pointer)) return !kernel.is_plain(variable_of(source));
    if (const Expr* target = target_of(*pointer))
        return !kernel.is_plain(variable_of(target)) && !kernel.is_discarded(*pointer);
    const auto* conversion = dyn_cast<CastExpr>(pointer);
    return conversion ? conversion->getCastKind() == CK_IntegralToPointer
                      : builtin_name(*pointer) == "to_global";
}

std::string Origins::of(const Expr& pointer) {
    const Expr* bare = pointer.IgnoreParens();
    if (const auto held = names_.find(bare); held != names_.end()) return held->second;
    if (const auto* conversion = dyn_cast<CastExpr>(bare)) {
        const Expr& operand = *conversion->getSubExpr();
        switch (conversion->getCastKind()) {
            case CK_NullToPointer: return fmt::format("__cleat_make(0, 0, 0, {})", twin::null_object);
            case CK_ArrayToPointerDecay: return of_lvalue(operand);
            case CK_LValueToRValue:
                return is_followed(variable_of(&operand)) ? companion(*variable_of(&operand))
                                                          : unknown_origin;
            default: return operand.getType()->isPointerType() ? of(operand) : unknown_origin;
        }
    }
    if (const Expr* target = target_of(*bare))
        return is_followed(variable_of(target)) ? companion(*variable_of(target)) : unknown_origin;
    if (const auto* binary = dyn_cast<BinaryOperator>(bare)) {
        return of(binary->getRHS()->getType()->isPointerType() ? *binary->getRHS() : *binary->getLHS());
    }
    const auto* unary = dyn_cast<UnaryOperator>(bare);
    return unary && unary->getOpcode() == UO_AddrOf ? of_lvalue(*unary->getSubExpr()) : unknown_origin;
}

std::string Origins::of_lvalue(const Expr& lvalue) {
    const std::optional<Path> path = Path::of(kernel_, lvalue);
    if (!path) return unknown_origin;
    if (path->pointer) return of(*path->pointer);

    return fmt::format("__cleat_make({}(&{}), 0, {}, {})", address_macro(path->variable->getType()),
                       path->variable->getName().str(), kernel_.size_of(path->variable->getType()),
                       catalogue_.object_of(*path->variable));
}

std::string Origins::address_of(const Expr& pointer, const std::string& name) {
    return fmt::format("{}({})", address_macro(pointer.getType()->getPointeeType()), name);
}

std::string Origins::companion(const VarDecl& pointer) {
    if (const auto* given = dyn_cast<ParmVarDecl>(&pointer)) return parameter(given->getFunctionScopeIndex());
    return names_.contains(&pointer) ? names_[&pointer] : names_[&pointer] = declare();
}

std::string Origins::holder_for(const Expr& pointer) { return names_[pointer.IgnoreParens()] = declare(); }

std::string Origins::declare() {
    std::string name = fmt::format("__cleat_o{}", declarations_.size());
    declarations_ += fmt::format("__cleat_origin {} = {};\n", name, unknown_origin);
    return name;
}

std::string Origins::take_declarations() {
    names_.clear();
    return std::exchange(declarations_, {});
}

}  // namespace cleat::rewriter
