#pragma once

#include "rewriter/catalogue.hpp"
#include "rewriter/spelling.hpp"

namespace cleat::rewriter {

/// Follows the private variables that are declared without a value, and that only their names can reach. The
/// tracing twin has a bit for each of their elements, which is set until that is written. This gives the
/// code, for one function. `offset` is code for the lvalue's first byte in its variable.
class Definedness {
public:
    Definedness(const Kernel& kernel, Catalogue& catalogue, Spelling& spelling)
        : kernel_{kernel}, catalogue_{catalogue}, spelling_{spelling} {}

    struct Declaration {
        /// Goes before the statement, or after the variable's name.
        std::string before;
        std::string initializer;
    };

    Declaration declare(const clang::VarDecl& variable, const clang::Stmt& block);
    std::string load(const clang::CastExpr& load, const std::string& offset);
    std::string store(const clang::Expr& change, const std::string& offset);
    /// For the top of the function. It starts afresh for the next one.
    std::string take_declarations();

private:
    struct Shadow {
        std::string name;
        std::uint64_t element_bytes;
        std::uint64_t words;
    };

    /// A call of the prelude's `function` for the lvalue's bits. Empty if its variable is not followed.
    std::string call(const char* function, const clang::Expr& lvalue, const std::string& offset,
                     bool has_site);

    const Kernel& kernel_;
    Catalogue& catalogue_;
    Spelling& spelling_;
    std::map<const clang::VarDecl*, Shadow> shadows_;
};

}  // namespace cleat::rewriter
