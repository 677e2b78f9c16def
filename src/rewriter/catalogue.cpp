#include "rewriter/catalogue.hpp"

#include "rewriter/refusal.hpp"

namespace cleat::rewriter {

using namespace clang;
using twin::Object;

namespace {

std::string spelling_of(QualType type) { return type.getUnqualifiedType().getAsString(); }

bool needs_special_values(const Stmt& statement) {
    constexpr llvm::StringLiteral tests[] = {"isnan", "isinf", "isfinite", "isunordered", "isordered"};
    if (llvm::is_contained(tests, builtin_name(statement))) return true;
    const auto* comparison = dyn_cast<BinaryOperator>(&statement);
    if (!comparison || !comparison->isEqualityOp() ||
        !comparison->getLHS()->getType()->hasFloatingRepresentation())
        return false;
    return Expr::isSameComparisonOperand(comparison->getLHS(), comparison->getRHS()) ||
           contains(comparison,
                    [](const Stmt& inner) { return builtin_name(inner).startswith("__builtin_inf"); });
}

/// How many bodies of functions a call can run, or 0 if some statement may run again and again.
std::uint64_t bodies_run_by(const FunctionDecl& function,
                            std::map<const FunctionDecl*, std::uint64_t>& known) {
    constexpr std::uint64_t too_many = 1 << 16;
    if (!known.try_emplace(&function, 0).second) return known[&function];
    std::uint64_t bodies = 1;
    walk(function.getBody(), [&](const Stmt& statement) {
        const FunctionDecl* callee = own_callee(statement);
        const std::uint64_t more = callee ? bodies_run_by(*callee, known) : 0;
        const bool repeats = isa<ForStmt, WhileStmt, DoStmt, GotoStmt>(statement) || (callee && more == 0);
        bodies = repeats || bodies == 0 || bodies > too_many ? 0 : bodies + more;
    });
    return known[&function] = bodies;
}

}  // namespace

Catalogue::Catalogue(const Kernel& kernel, twin::Plan& plan) : kernel_{kernel}, plan_{plan} {
    plan.place = kernel.place_of(kernel.entry().getLocation());
    plan.parameters = kernel.entry().getNumParams();
    for (const ParmVarDecl* parameter : kernel.entry().parameters())
        plan.objects.push_back(describe_parameter(*parameter));
}

Object Catalogue::describe_parameter(const ParmVarDecl& parameter) const {
    const QualType type = parameter.getType();
    Object object{.name = parameter.getName().str(), .type = spelling_of(type), .may_write = false};
    if (type->isPointerType()) {
        const QualType element = type->getPointeeType();
        const LangAS space = element.getAddressSpace();
        object.kind = space == LangAS::opencl_local      ? Object::Kind::local
                      : space == LangAS::opencl_constant ? Object::Kind::constant
                                                         : Object::Kind::global;
        object.type = spelling_of(element);
        object.bytes = kernel_.size_of(element);
        object.points_to_struct = element->isRecordType() && !element->isIncompleteType();
    } else if (type->isImageType()) {
        object.kind = Object::Kind::image;
    } else if (!type->isOpenCLSpecificType()) {
        object.kind = Object::Kind::value;
        object.bytes = kernel_.size_of(type);
    }
    return object;
}

std::uint32_t Catalogue::object_of(const VarDecl& variable) {
    const auto [entry, is_new] = objects_.try_emplace(&variable, plan_.objects.size());
    if (!is_new) return entry->second;
    if (plan_.objects.size() == twin::null_object) throw Refusal{"it has more than 65,000 variables"};
    const bool is_local = variable.getType().getAddressSpace() == LangAS::opencl_local;
    plan_.objects.push_back({.name = as_written(variable.getName().str()),
                             .kind = is_local ? Object::Kind::local_variable : Object::Kind::variable,
                             .bytes = kernel_.size_of(variable.getType())});
    return entry->second;
}

std::uint32_t Catalogue::add_site(const Stmt& at, twin::Site site, unsigned part) {
    constexpr std::size_t longest_expression = 60;
    if (site.place.empty()) site.place = kernel_.place_of(at);
    if (const auto* expression = dyn_cast<Expr>(&at)) {
        llvm::raw_string_ostream out{site.expression};
        expression->IgnoreParens()->printPretty(out, nullptr, kernel_.ast().getPrintingPolicy());
        site.expression = as_written(site.expression);
        if (site.expression.size() > longest_expression)
            site.expression.replace(longest_expression, std::string::npos, "...");
    }
    sites_[{&at, part}] = plan_.sites.size();
    plan_.sites.push_back(std::move(site));
    return plan_.sites.size() - 1;
}

std::optional<std::uint32_t> Catalogue::site_of(const Stmt& at, unsigned part) const {
    const auto found = sites_.find({&at, part});
    return found == sites_.end() ? std::nullopt : std::optional{found->second};
}

void Catalogue::note_fate(std::uint32_t site, const Fate& fate) {
    if (fate.use == Use::unknown || (fate.is_partial && fate.use < Use::copied)) return;
    fates_[site] = fate;
    overwrites_.insert(fate.overwrites.begin(), fate.overwrites.end());
}

void Catalogue::link_fates() {
    for (const auto& [number, fate] : fates_) {
        twin::Site& site = plan_.sites[number];
        site.use = fate.use;
        site.is_partly_used = fate.is_partial;
        if (fate.staged_in) site.staged_at = site_of(*fate.staged_in);
        for (const Stmt* assignment : fate.overwrites) {
            const std::optional<std::uint32_t> traced = site_of(*assignment);
            if (traced) site.overwritten_at.push_back(*traced);
            if (!traced) site.use = Use::unknown;
        }
    }
}

std::uint64_t longest_trace(const Kernel& kernel, const twin::Plan& plan) {
    std::map<const FunctionDecl*, std::uint64_t> known;
    return bodies_run_by(kernel.entry(), known) * plan.sites.size();
}

void survey(const Kernel& kernel, bool promises_finite_math, twin::Plan& plan) {
    constexpr std::uint32_t all_dimensions = 7;
    kernel.walk_all([&](const Stmt& statement) {
        if (promises_finite_math && plan.unsafe_math.empty() && needs_special_values(statement))
            plan.unsafe_math = kernel.place_of(statement);
        if (isa<AsmStmt>(statement)) plan.has_assembly = plan.has_untraced_writes = true;
        const llvm::StringRef name = builtin_name(statement);
        plan.has_sub_groups |= name.contains("sub_group");
        if (!name.startswith("get_") || name.contains("image")) return;
        const auto& call = cast<CallExpr>(statement);
        const auto dimension = call.getNumArgs() == 1 ? kernel.constant(*call.getArg(0)) : std::nullopt;
        const std::uint32_t bits =
            dimension && *dimension >= 0 && *dimension < 3 ? 1U << *dimension : all_dimensions;
        (name.endswith("_id") ? plan.ids_asked : plan.sizes_asked) |= bits;
    });
}

}  // namespace cleat::rewriter
