#pragma once

#include "rewriter/builtin_writer.hpp"
#include "rewriter/definedness.hpp"
#include "rewriter/value_use.hpp"

namespace cleat::rewriter {

/// Writes a function's body with its checks. Each checked access becomes a statement expression in the place
/// of the original, so the arithmetic around it is fused and rounded as before.
class BodyWriter {
public:
    BodyWriter(const Kernel& kernel, Catalogue& catalogue) : kernel_{kernel}, catalogue_{catalogue} {}

    /// Without the outer braces. `opening` goes first.
    std::string write(const clang::FunctionDecl& function, const std::string& opening);
    std::string text(const clang::Stmt& statement);
    /// The statement's own text, with its parts rewritten, or replaced as `given`.
    std::string spliced(const clang::Stmt& statement,
                        const std::map<const clang::Stmt*, std::string>& given = {},
                        const std::map<std::size_t, std::string>& additions = {});

private:
    /// The parts of a checked access.
    struct Guard {
        /// Declarations that evaluate the pointer and the indices, and then the check.
        std::string setup;
        std::string verdict;
        std::string lvalue;
        /// Or the offset in a variable.
        std::string address;
        /// The same without a promise of alignment, if that may be needed.
        std::string unaligned;
        /// The start of a call that traces the access, up to the value. Empty for memory that is not shared.
        std::string trace;

        std::string around(const std::string& before, const std::string& after) const;
        std::string if_allowed(const std::string& code) const {
            return code.empty() ? code : "if (" + verdict + ") {" + code + "}";
        }
    };

    std::string rewritten(const clang::Stmt& statement);
    std::string return_from(const clang::ReturnStmt& statement);
    std::string branch(const clang::Stmt& statement, const clang::Expr& condition);

    // Memory.
    std::optional<Guard> guard(const clang::Expr& lvalue, twin::Site site);
    std::string load(const clang::CastExpr& load);
    std::string store(const clang::Expr& change);
    std::string noting_passage(const clang::Expr& value, const std::string& code);

    // Pointers' origins.
    std::string keeping_origin(const clang::Expr& pointer, const std::string& type,
                               const std::string& holder);
    std::string with_origin(const clang::Expr& pointer, const std::string& code);
    std::string string_literal(const clang::CastExpr& decay, const clang::StringLiteral& literal);
    std::string pointer_conversion(const clang::CastExpr& conversion);
    std::string own_call(const clang::CallExpr& call);
    std::string declarations(const clang::DeclStmt& statement);

    const Kernel& kernel_;
    Catalogue& catalogue_;
    Spelling spelling_{kernel_};
    Origins origins_{kernel_, catalogue_};
    Definedness definedness_{kernel_, catalogue_, spelling_};
    BuiltinWriter builtins_{kernel_, catalogue_, origins_, spelling_, *this};
    const clang::FunctionDecl* function_ = nullptr;
    /// The last statement of its body that has a barrier.
    const clang::Stmt* last_collective_ = nullptr;
};

}  // namespace cleat::rewriter
