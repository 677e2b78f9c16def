#include "rewriter/kernel.hpp"

#include <clang/AST/Attr.h>
#include <clang/Lex/Lexer.h>
#include <clang/Tooling/Tooling.h>

#include "rewriter/first_error.hpp"
#include "rewriter/refusal.hpp"

namespace cleat::rewriter {

using namespace clang;

void walk(const Stmt* statement, llvm::function_ref<void(const Stmt&)> visit) {
    if (!statement) return;
    visit(*statement);
    if (isa<UnaryExprOrTypeTraitExpr>(statement)) return;
    for (const Stmt* child : statement->children()) walk(child, visit);
}

bool contains(const Stmt* statement, llvm::function_ref<bool(const Stmt&)> test) {
    bool found = false;
    walk(statement, [&](const Stmt& inner) { found = found || test(inner); });
    return found;
}

const VarDecl* variable_of(const Expr* expression) {
    const auto* name = expression ? dyn_cast<DeclRefExpr>(expression->IgnoreParens()) : nullptr;
    return name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

const Expr* target_of(const Stmt& statement) {
    if (const auto* binary = dyn_cast<BinaryOperator>(&statement))
        return binary->isAssignmentOp() ? binary->getLHS() : nullptr;
    const auto* unary = dyn_cast<UnaryOperator>(&statement);
    return unary && unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
}

const Expr* loaded_by(const Stmt* statement) {
    const auto* load = dyn_cast_or_null<CastExpr>(statement);
    return load && load->getCastKind() == CK_LValueToRValue ? load->getSubExpr()->IgnoreParens() : nullptr;
}

bool is_jump(const Stmt& statement) { return isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(statement); }

const Expr* condition_of(const Stmt& statement) {
    if (const auto* branch = dyn_cast<IfStmt>(&statement)) return branch->getCond();
    if (const auto* loop = dyn_cast<ForStmt>(&statement)) return loop->getCond();
    if (const auto* loop = dyn_cast<WhileStmt>(&statement)) return loop->getCond();
    if (const auto* loop = dyn_cast<DoStmt>(&statement)) return loop->getCond();
    const auto* choice = dyn_cast<SwitchStmt>(&statement);
    return choice ? choice->getCond() : nullptr;
}

const FunctionDecl* own_callee(const Stmt& statement) {
    const auto* call = dyn_cast<CallExpr>(&statement);
    return call && call->getDirectCallee() ? call->getDirectCallee()->getDefinition() : nullptr;
}

llvm::StringRef builtin_name(const Stmt& statement) {
    const auto* call = dyn_cast<CallExpr>(&statement);
    return call && call->getDirectCallee() && !own_callee(statement) ? call->getDirectCallee()->getName()
                                                                     : "";
}

Kernel::Kernel(const FlatSource& source, const twin::Request& request, const std::string& language)
    : source_{source} {
    parse(request, language);
    for (const Decl* declaration : ast().getTranslationUnitDecl()->decls()) {
        const auto* function = dyn_cast<FunctionDecl>(declaration);
        if (function && function->getName() == request.kernel && function->isThisDeclarationADefinition())
            add_function(*function);
    }
    if (functions_.empty()) throw Refusal{"its source has no kernel of that name"};
}

/// Drivers differ in their default language and their built-ins, so a few are tried. Only the driver knows
/// its
/// __OPENCL_VERSION__, so here that is a number which the prover cannot know.
void Kernel::parse(const twin::Request& request, const std::string& language) {
    const bool is_wide = request.address_bits == 64;
    const std::string portable = is_wide ? "spir64" : "spir";
    const std::string first = language.empty() || language < "CL1.2" ? "CL1.2" : language;
    const std::string later = language.empty() ? "CL3.0" : first;
    const std::array<std::array<std::string, 3>, 4> attempts{{{first, portable, "-fdeclare-opencl-builtins"},
                                                              {later, portable, "-fdeclare-opencl-builtins"},
                                                              {later, portable, "-w"},
                                                              {first, is_wide ? "nvptx64" : "nvptx", "-w"}}};
    std::string first_error;
    for (const auto& [version, target, builtins] : attempts) {
        std::string error;
        FirstError errors{error};
        unit_ = tooling::buildASTFromCodeWithArgs(
            text(),
            {"-x", "cl", "-cl-std=" + version, "--target=" + target, "-cl-no-stdinc", "-nocudalib", "-Xclang",
             "-finclude-default-header", "-Xclang", builtins, "-Xclang", "-cl-ext=+all", "-fgnu-keywords",
             "-Wno-everything", "-D__OPENCL_VERSION__=((int)get_work_dim())", "-ferror-limit=1",
             "-fbracket-depth=2000", "-resource-dir", CLEAT_CLANG_RESOURCES},
            "flat.cl", "cleat-rewrite", std::make_shared<PCHContainerOperations>(),
            tooling::getClangStripDependencyFileAdjuster(), {}, &errors);
        if (unit_) unit_->getDiagnostics().setClient(new IgnoringDiagConsumer, true);
        if (unit_ && error.empty()) return;
        if (first_error.empty()) first_error = error;
    }
    throw Refusal{first_error.empty() ? "clang cannot read its source" : first_error};
}

void Kernel::add_function(const FunctionDecl& function) {
    if (llvm::is_contained(functions_, &function)) return;
    if (!is_in_source(function))
        throw Refusal{"it calls '" + function.getName().str() + "', which cleat cannot follow"};
    functions_.push_back(&function);
    restore_locations(function.getBody());
    callers_.push_back(&function);
    walk(function.getBody(), [&](const Stmt& statement) {
        for (const Stmt* child : statement.children()) parents_[child] = &statement;
        examine(statement);
    });
    callers_.pop_back();
}

void Kernel::restore_locations(Stmt* statement) {
    if (!statement) return;
    for (Stmt* child : statement->children()) restore_locations(child);
    if (auto* literal = dyn_cast<CStyleCastExpr>(statement)) restore_parentheses(*literal);
    if (auto* call = dyn_cast<CallExpr>(statement)) restore_name(*call);
}

/// clang drops those of a vector literal with one value, so that `(int2)(0)` would seem to end at the 0.
void Kernel::restore_parentheses(CStyleCastExpr& literal) {
    if (!literal.getType()->isVectorType() || literal.getRParenLoc().isMacroID()) return;
    const std::size_t open = text().find('(', end_of(literal.getRParenLoc()));
    if (open >= begin_of(literal.getSubExpr()->getBeginLoc())) return;
    const std::size_t close = text().find(')', end_of(literal.getEndLoc()));
    literal.setSubExpr(new (ast()) ParenExpr{location_at(open), location_at(close), literal.getSubExpr()});
}

/// clang declares `to_global` and its like anew for each address space, and the call then seems to start at
/// its argument.
void Kernel::restore_name(CallExpr& call) {
    auto* name = dyn_cast<DeclRefExpr>(call.getCallee()->IgnoreParenImpCasts());
    if (!name || name->getLocation().isValid() || call.getNumArgs() == 0) return;
    const std::size_t start =
        text().rfind(name->getDecl()->getName().str(), begin_of(call.getArg(0)->getBeginLoc()) - 1);
    if (start != std::string::npos) name->setLocation(location_at(start));
}

SourceLocation Kernel::location_at(std::size_t offset) const {
    const SourceManager& sources = ast().getSourceManager();
    return sources.getComposedLoc(sources.getMainFileID(), offset);
}

void Kernel::examine(const Stmt& statement) {
    if (isa<BlockExpr>(statement)) throw Refusal{"it has a block"};
    if (const FunctionDecl* callee = own_callee(statement)) {
        if (llvm::is_contained(callers_, callee)) throw Refusal{"it has a function that calls itself"};
        calls_[callee].push_back(&statement);
        add_function(*callee);
    }
    if (const auto* name = dyn_cast<DeclRefExpr>(&statement)) {
        mentions_[variable_of(name)].push_back(name);
    } else if (const auto* unary = dyn_cast<UnaryOperator>(&statement);
               unary && unary->getOpcode() == UO_AddrOf) {
        const Expr* whole = unary->getSubExpr()->IgnoreParens();
        while (isa<MemberExpr>(whole) && !cast<MemberExpr>(whole)->isArrow())
            whole = cast<MemberExpr>(whole)->getBase()->IgnoreParens();
        address_taken_.insert(variable_of(whole));
    } else if (const auto* assembly = dyn_cast<AsmStmt>(&statement)) {
        for (const Expr* output : assembly->outputs()) address_taken_.insert(variable_of(output));
    } else if (const auto* conversion = dyn_cast<CastExpr>(&statement);
               conversion && conversion->getType()->isPointerType() &&
               isa<ExplicitCastExpr>(conversion) + (conversion->getCastKind() == CK_BitCast) > 0) {
        const QualType from = conversion->getSubExpr()->getType();
        may_misalign_ |= conversion->getCastKind() != CK_NullToPointer &&
                         alignment_of(conversion->getType()->getPointeeType()) >
                             (from->isPointerType() ? alignment_of(from->getPointeeType()) : 1);
    }
}

void Kernel::walk_all(llvm::function_ref<void(const Stmt&)> visit) const {
    for (const FunctionDecl* function : functions_) walk(function->getBody(), visit);
}

const Stmt* Kernel::parent(const Stmt& statement) const { return parents_.lookup(&statement); }

const std::vector<const Expr*>& Kernel::mentions_of(const VarDecl& variable) const {
    static const std::vector<const Expr*> none;
    const auto found = mentions_.find(&variable);
    return found == mentions_.end() ? none : found->second;
}

const VarDecl* Kernel::initialized_by(const Expr& value) const {
    const auto* declarations = dyn_cast_or_null<DeclStmt>(parent(value));
    if (!declarations) return nullptr;
    for (const Decl* declared : declarations->decls()) {
        const auto* variable = dyn_cast<VarDecl>(declared);
        if (variable && variable->getInit() == &value) return variable;
    }
    return nullptr;
}

bool Kernel::is_discarded(const Expr& value) const {
    const Stmt* outer = parent(value);
    if (isa_and_nonnull<CompoundStmt>(outer)) return !isa_and_nonnull<StmtExpr>(parent(*outer));
    return outer && !isa<Expr, DeclStmt, ReturnStmt, AsmStmt>(outer) && condition_of(*outer) != &value;
}

const Expr* Kernel::only_call_around(const Stmt& statement) const {
    if (const Stmt* outer = parent(statement)) return only_call_around(*outer);
    for (const auto& [function, calls] : calls_) {
        if (function->getBody() == &statement && calls.size() == 1) return cast<Expr>(calls.front());
    }
    return nullptr;
}

bool Kernel::is_plain(const VarDecl* variable) const {
    if (!variable || address_taken_.contains(variable) || !variable->isLocalVarDeclOrParm() ||
        variable->isStaticLocal())
        return false;
    const LangAS space = variable->getType().getAddressSpace();
    return space == LangAS::opencl_private || space == LangAS::Default;
}

std::uint64_t Kernel::size_of(QualType type) const {
    return type->isIncompleteType() || type->isFunctionType() ? 1
                                                              : ast().getTypeSizeInChars(type).getQuantity();
}

std::uint32_t Kernel::alignment_of(QualType type) const {
    return type->isIncompleteType() || type->isFunctionType() ? 1
                                                              : ast().getTypeAlignInChars(type).getQuantity();
}

std::optional<std::int64_t> Kernel::constant(const Expr& expression) const {
    Expr::EvalResult result;
    if (!expression.getType()->isIntegerType() || !expression.EvaluateAsInt(result, ast()))
        return std::nullopt;
    return result.Val.getInt().extOrTrunc(64).getSExtValue();
}

std::size_t Kernel::begin_of(SourceLocation first_token) const {
    const SourceManager& sources = ast().getSourceManager();
    return sources.getFileOffset(sources.getFileLoc(first_token));
}

std::size_t Kernel::end_of(SourceLocation last_token) const {
    const SourceManager& sources = ast().getSourceManager();
    while (last_token.isMacroID()) {
        last_token = sources.isMacroArgExpansion(last_token)
                         ? sources.getImmediateSpellingLoc(last_token)
                         : sources.getImmediateExpansionRange(last_token).getEnd();
    }
    return sources.getFileOffset(last_token) +
           Lexer::MeasureTokenLength(last_token, sources, ast().getLangOpts());
}

bool Kernel::is_in_source(const Decl& declaration) const {
    return !declaration.isImplicit() && ast().getSourceManager().isInMainFile(declaration.getLocation());
}

std::string Kernel::text_of(const Stmt& statement) const {
    const std::size_t begin = begin_of(statement.getBeginLoc());
    return text().substr(begin, end_of(statement.getEndLoc()) - begin);
}

twin::Place Kernel::place_of(const Stmt& statement) const {
    const auto* expression = dyn_cast<Expr>(&statement);
    return place_of(isa<ArraySubscriptExpr>(statement) ? statement.getEndLoc()
                    : expression                       ? expression->getExprLoc()
                                                       : statement.getBeginLoc());
}

twin::Place Kernel::place_of(SourceLocation location) const {
    const std::size_t offset = begin_of(location);
    const auto function = std::ranges::find_if(functions_, [&](const FunctionDecl* one) {
        return begin_of(one->getBeginLoc()) <= offset && offset < end_of(one->getEndLoc());
    });
    if (function == functions_.end()) return source_.place_of(offset, "");
    twin::Place place = source_.place_of(offset, as_written((*function)->getName().str()));
    if (const auto calls = calls_.find(*function); calls != calls_.end() && calls->second.size() == 1)
        llvm::append_range(place, place_of(*calls->second.front()));
    return place;
}

}  // namespace cleat::rewriter
