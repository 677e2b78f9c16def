#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/ParentMapContext.h>
#include <clang/Frontend/ASTUnit.h>

#include <set>

#include "rewriter/flat_source.hpp"

namespace cleat::rewriter {

/// Calls `visit` for a statement and all that it evaluates, outermost first.
void walk(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt&)> visit);
bool contains(const clang::Stmt* statement, llvm::function_ref<bool(const clang::Stmt&)> test);

/// The variable that an expression names, if it is just that.
const clang::VarDecl* variable_of(const clang::Expr* expression);
/// The target of an assignment, an increment or a decrement, or null.
const clang::Expr* target_of(const clang::Stmt& statement);
/// The lvalue that an expression loads, if it is just that.
const clang::Expr* loaded_by(const clang::Stmt* statement);
bool is_jump(const clang::Stmt& statement);
/// Of an `if`, a loop or a `switch`, or null.
const clang::Expr* condition_of(const clang::Stmt& statement);
/// Null for a built-in.
const clang::FunctionDecl* own_callee(const clang::Stmt& statement);
/// Empty unless it calls a built-in.
llvm::StringRef builtin_name(const clang::Stmt& statement);

/// One kernel, parsed, with the functions that it calls.
class Kernel {
public:
    /// Throws a Refusal if the source or the kernel is beyond the rewriter.
    Kernel(const FlatSource& source, const twin::Request& request, const std::string& language);

    clang::ASTContext& ast() const { return unit_->getASTContext(); }
    const clang::FunctionDecl& entry() const { return *functions_.front(); }
    const std::vector<const clang::FunctionDecl*>& functions() const { return functions_; }
    void walk_all(llvm::function_ref<void(const clang::Stmt&)> visit) const;

    const clang::Stmt* parent(const clang::Stmt& statement) const;
    const std::vector<const clang::Expr*>& mentions_of(const clang::VarDecl& variable) const;
    /// The one call of the function that has this statement, or null.
    const clang::Expr* only_call_around(const clang::Stmt& statement) const;
    /// The variable that an expression initializes, or null.
    const clang::VarDecl* initialized_by(const clang::Expr& value) const;
    /// Whether it is a statement of its own, whose value nothing takes.
    bool is_discarded(const clang::Expr& value) const;
    /// A private variable that nothing but its name can reach.
    bool is_plain(const clang::VarDecl* variable) const;
    /// Whether any pointer is converted to one that needs more alignment.
    bool may_misalign() const { return may_misalign_; }

    std::uint64_t size_of(clang::QualType type) const;
    std::uint32_t alignment_of(clang::QualType type) const;
    std::optional<std::int64_t> constant(const clang::Expr& expression) const;

    // Offsets in the flat source.
    const std::string& text() const { return source_.text(); }
    std::size_t begin_of(clang::SourceLocation first_token) const;
    std::size_t end_of(clang::SourceLocation last_token) const;
    bool is_in_source(const clang::Decl& declaration) const;
    std::string text_of(const clang::Stmt& statement) const;
    twin::Place place_of(const clang::Stmt& statement) const;
    twin::Place place_of(clang::SourceLocation location) const;

private:
    void parse(const twin::Request& request, const std::string& language);
    void add_function(const clang::FunctionDecl& function);
    void restore_locations(clang::Stmt* statement);
    void restore_parentheses(clang::CStyleCastExpr& literal);
    void restore_name(clang::CallExpr& call);
    clang::SourceLocation location_at(std::size_t offset) const;
    void examine(const clang::Stmt& statement);

    const FlatSource& source_;
    std::unique_ptr<clang::ASTUnit> unit_;
    std::vector<const clang::FunctionDecl*> functions_;
    llvm::DenseMap<const clang::Stmt*, const clang::Stmt*> parents_;
    std::set<const clang::VarDecl*> address_taken_;
    std::map<const clang::VarDecl*, std::vector<const clang::Expr*>> mentions_;
    std::map<const clang::FunctionDecl*, std::vector<const clang::Stmt*>> calls_;
    /// Those whose bodies are being examined.
    std::vector<const clang::FunctionDecl*> callers_;
    bool may_misalign_ = false;
};

}  // namespace cleat::rewriter
