#pragma once

#include "rewriter/catalogue.hpp"

namespace cleat::rewriter {

/// Each pointer in the twin has an origin: the object that it was derived from, as a __cleat_origin. So an
/// overrun is found even where it lands in another buffer. This gives the origins of one function, as code.
class Origins {
public:
    Origins(const Kernel& kernel, Catalogue& catalogue) : kernel_{kernel}, catalogue_{catalogue} {}

    /// Valid once the rewritten pointer has been evaluated.
    std::string of(const clang::Expr& pointer);
    std::string of_lvalue(const clang::Expr& lvalue);

    bool is_followed(const clang::VarDecl* variable) const {
        return kernel_.is_plain(variable) && variable->getType()->isPointerType();
    }
    /// The variable that has a pointer variable's origin.
    std::string companion(const clang::VarDecl& pointer);
    /// The address in the variable `name`, which has this pointer's value.
    static std::string address_of(const clang::Expr& pointer, const std::string& name);
    static std::string parameter(unsigned index) { return "__cleat_p" + std::to_string(index); }
    /// A variable for the origin of an expression, which the rewritten expression must set.
    std::string holder_for(const clang::Expr& pointer);

    /// Those variables, for the top of the function. It starts afresh for the next one.
    std::string take_declarations();

private:
    std::string declare();

    const Kernel& kernel_;
    Catalogue& catalogue_;
    std::map<const void*, std::string> names_;
    std::string declarations_;
};

/// Whether it gives a pointer to global memory that has lost its origin, in memory or in an integer.
bool needs_lookup(const Kernel& kernel, const clang::Stmt& statement);

}  // namespace cleat::rewriter
