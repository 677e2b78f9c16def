#include "rewriter/spelling.hpp"

#include <fmt/format.h>

#include <regex>

namespace cleat::rewriter {

using namespace clang;
using fmt::format;

std::string Spelling::type_of(const Expr& value) const {
    const QualType type = value.getType().getCanonicalType().getUnqualifiedType();
    static const std::map<std::string, std::string> names{
        {"unsigned char", "uchar"}, {"unsigned short", "ushort"}, {"unsigned int", "uint"},
        {"unsigned long", "ulong"}, {"signed char", "char"},      {"_Bool", "bool"}};
    const auto* vector = type->getAs<VectorType>();
    const QualType element = vector ? vector->getElementType() : type;

    if (!element->isBuiltinType() || !element->isArithmeticType()) return written_type(value);
    const std::string name = element.getAsString();
    return (names.contains(name) ? names.at(name) : name) +
           (vector ? std::to_string(vector->getNumElements()) : "");
}

std::string Spelling::zeroed(const Expr& like, const std::string& name) const {
    return format("{} {} = {};", type_of(like), name, like.getType()->isRecordType() ? "{}" : "0");
}

std::string Spelling::hash_of(const std::string& name, std::uint64_t bytes) {
    return format("__cleat_hash((const uchar*)&{}, {})", name, bytes);
}

/// Spelt out where possible: the expression's own text may have another type before its implicit conversions,
/// or call a function whose parameters have changed.
std::string Spelling::written_type(const Expr& value) const {
    std::string name = value.getType().getUnqualifiedType().getAsString(kernel_.ast().getPrintingPolicy());
    // OpenCL C has no such keyword, only the typedefs.
    if (name.find("_Atomic(") != std::string::npos)
        name = std::regex_replace(name, std::regex{R"(_Atomic\((?:(u)nsigned )?(\w+)\))"}, "atomic_$1$2");
    if (name.find("(unnamed") != std::string::npos || name.find("(anonymous") != std::string::npos) {
        std::map<std::size_t, std::string, std::greater<>> hidden_arguments;
        walk(&value, [&](const Stmt& inner) {
            if (!own_callee(inner)) return;
            const auto& call = cast<CallExpr>(inner);
            std::string& added = hidden_arguments[kernel_.begin_of(call.getRParenLoc())];
            added = call.getNumArgs() > 0 ? ", __cleat" : "__cleat";
            for (const Expr* argument : call.arguments())
                added += argument->getType()->isPointerType() ? ", __CLEAT_UNKNOWN" : "";
        });
        std::string text = kernel_.text_of(value);
        for (const auto& [at, added] : hidden_arguments)
            text.insert(at - kernel_.begin_of(value.getBeginLoc()), added);
        return format("__typeof__(((void)0, {}))", text);
    }
    // NVIDIA gives a pointer another address space inside __typeof__ than outside.
    return name.find_first_of("([") == std::string::npos ? name : format("__typeof__({})", name);
}

}  // namespace cleat::rewriter
