#pragma once

#include "rewriter/origins.hpp"

namespace cleat::rewriter {

/// Writes a function's body with its checks. Each checked access becomes a statement expression in the place
/// of the original, so the arithmetic around it is fused and rounded as before.
class BodyWriter {
public:
    BodyWriter(const Kernel& kernel, Catalogue& catalogue)
        : kernel_{kernel}, catalogue_{catalogue}, origins_{kernel, catalogue} {}

    /// Without the outer braces. `opening` goes first.
    std::string write(const clang::FunctionDecl& function, const std::string& opening);

private:
    /// The parts of a checked access.
    struct Guard {
        /// Declarations that evaluate the pointer and the indices, and then the check.
        std::string setup;
        std::string verdict;
        std::string lvalue;
        /// The same without a promise of alignment, if that may be needed.
        std::string unaligned;
        /// The start of a call that traces the access, up to the value. Empty for memory that is not shared.
        std::string trace;

        std::string around(const std::string& before, const std::string& after) const;
    };

    std::string text(const clang::Stmt& statement);
    std::string rewritten(const clang::Stmt& statement);
    std::string spliced(const clang::Stmt& statement,
                        const std::map<const clang::Stmt*, std::string>& given = {});
    std::string temporary() { return "__cleat_t" + std::to_string(++temporaries_); }
    std::string type_text(const clang::Expr& value) const;
    std::string spelt_type(const clang::Expr& value) const;
    std::string zeroed(const clang::Expr& like, const std::string& name) const;

    // Memory.
    std::optional<Guard> guard(const clang::Expr& lvalue, twin::Site site);
    std::string load(const clang::CastExpr& load);
    std::string store(const clang::Expr& change);
    std::string builtin_call(const clang::CallExpr& call);
    std::string image_call(const clang::CallExpr& call, unsigned coordinates);

    // Pointers' origins.
    std::string keeping_origin(const clang::Expr& pointer, const std::string& type,
                               const std::string& holder);
    std::string pointer_conversion(const clang::CastExpr& conversion);
    std::string own_call(const clang::CallExpr& call);
    std::string declarations(const clang::DeclStmt& statement);

    // Variables without a value, and barriers.
    std::string definedness_check(const clang::Expr& name, const clang::Expr& value, bool is_update);
    std::string branch(const clang::Stmt& statement, const clang::Expr& condition);
    std::string collective_call(const clang::CallExpr& call);

    const Kernel& kernel_;
    Catalogue& catalogue_;
    Origins origins_;
    const clang::FunctionDecl* function_ = nullptr;
    /// For each variable that is declared without a value, the flag that says whether it has got one.
    std::map<const clang::VarDecl*, std::string> flags_;
    std::size_t temporaries_ = 0;
};

}  // namespace cleat::rewriter
