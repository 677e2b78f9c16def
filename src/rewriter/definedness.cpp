#include "rewriter/definedness.hpp"

#include <fmt/format.h>

#include <numeric>

#include "rewriter/value_use.hpp"

namespace cleat::rewriter {

using namespace clang;
using fmt::format;

namespace {

constexpr std::uint64_t most_elements = 8192;

/// A size that divides those of all scalars in the type, and their offsets. It is 0 for a type of another
/// sort.
std::uint64_t element_bytes(const Kernel& kernel, QualType type) {
    if (const auto* array = kernel.ast().getAsConstantArrayType(type))
        return element_bytes(kernel, array->getElementType());
    if (const auto* vector = type->getAs<VectorType>()) return kernel.size_of(vector->getElementType());
    const RecordDecl* record = type->getAsRecordDecl();
    if (!record) return type->isScalarType() ? kernel.size_of(type) : 0;
    std::uint64_t bytes = kernel.size_of(type);
    for (const FieldDecl* field : record->fields()) {
        const std::uint64_t its = element_bytes(kernel, field->getType());
        if (its == 0) return 0;
        bytes = std::gcd(bytes, its);
    }
    return bytes;
}

/// Whether a variable's name only leads to a part of it, which is then loaded or assigned.
bool is_plain_access(const Kernel& kernel, const Expr& name) {
    const Expr* lvalue = &name;
    while (const Stmt* parent = kernel.parent(*lvalue)) {
        const auto* conversion = dyn_cast<ImplicitCastExpr>(parent);
        if (target_of(*parent) == lvalue || (conversion && conversion->getCastKind() == CK_LValueToRValue)) {
            const std::optional<Path> path = Path::of(kernel, *lvalue);
            return path && path->variable == variable_of(&name);
        }
        const bool decays = conversion && conversion->getCastKind() == CK_ArrayToPointerDecay;
        if (!decays && !isa<ParenExpr, MemberExpr, ExtVectorElementExpr, ArraySubscriptExpr>(parent)) break;
        lvalue = cast<Expr>(parent);
    }
    return false;
}

bool takes_initializer(const VarDecl& variable) {
    return variable.getType()->isArithmeticType() && !variable.hasAttrs();
}

}  // namespace

Definedness::Declaration Definedness::declare(const VarDecl& variable, const Stmt& block) {
    const QualType type = variable.getType();
    const std::uint64_t bytes = element_bytes(kernel_, type);
    const auto lets_it_out = [&](const Stmt& inner) {
        const auto* name = dyn_cast<DeclRefExpr>(&inner);
        return name && name->getDecl() == &variable && !is_plain_access(kernel_, *name);
    };
    if (variable.getInit() || !kernel_.is_plain(&variable) || type->isPointerType() || bytes == 0 ||
        kernel_.size_of(type) / bytes > most_elements ||
        !(isa<CompoundStmt>(block) || takes_initializer(variable)) || contains(&block, lets_it_out))
        return {};
    const Shadow& shadow =
        shadows_[&variable] = {spelling_.temporary(), bytes, (kernel_.size_of(type) / bytes + 31) / 32};
    const std::string reset = format("__cleat_undefine({}, {});", shadow.name, shadow.words);
    // It gets a value, since a compiler may drop all code that depends on an undefined one.
    if (takes_initializer(variable))
        return {.initializer = format(" __CLEAT_TRACED(= ({{ {} 0; }}))", reset)};
    return {.before = format("__CLEAT_TRACED({})", reset)};
}

std::string Definedness::call(const char* function, const Expr& lvalue, const std::string& offset,
                              bool has_site) {
    const std::optional<Path> path = Path::of(kernel_, lvalue);
    const auto found = shadows_.find(path ? path->variable : nullptr);
    if (!path || found == shadows_.end()) return {};
    const Shadow& shadow = found->second;
    const std::string site =
        has_site ? format(", __cleat, {}, {}", catalogue_.add_site(lvalue, {.is_unprovable = false}, 1),
                          catalogue_.object_of(*path->variable))
                 : "";
    // An aggregate's bits may not fit in registers, so only the sampled work-items pay for them.
    return format("__CLEAT_TRACED(if ({}) {}({}, ({}) / {}, {}{});)",
                  path->variable->getType()->isArithmeticType() ? "1" : "__cleat->is_traced", function,
                  shadow.name, offset, shadow.element_bytes, path->bytes / shadow.element_bytes, site);
}

std::string Definedness::load(const CastExpr& load, const std::string& offset) {
    if (shadows_.empty() || !fate_of(kernel_, load).matters()) return {};
    return call("__cleat_use", *load.getSubExpr(), offset, true);
}

std::string Definedness::store(const Expr& change, const std::string& offset) {
    const auto* binary = dyn_cast<BinaryOperator>(&change);
    if (carries_on(kernel_, change)) return call("__cleat_update", *target_of(change), offset, true);
    if ((binary && binary->getOpcode() == BO_Assign) || sets_bits(change))
        return call("__cleat_define", *target_of(change), offset, false);
    return call(fate_of_updated(kernel_, change).matters() ? "__cleat_use" : "__cleat_update",
                *target_of(change), offset, true);
}

std::string Definedness::take_declarations() {
    std::map<std::string, std::uint64_t> by_name;
    for (const auto& [variable, shadow] : std::exchange(shadows_, {})) by_name[shadow.name] = shadow.words;
    std::string text;
    for (const auto& [name, words] : by_name)
        text += format("__CLEAT_TRACED(uint {}[{}] = {{0}};)\n", name, words + 1);
    return text;
}

}  // namespace cleat::rewriter
