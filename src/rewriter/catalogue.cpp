#include "rewriter/catalogue.hpp"

#include "rewriter/harmless_access.hpp"
#include "rewriter/refusal.hpp"

namespace cleat::rewriter {

using namespace clang;
using twin::Object;

namespace {

std::string spelling_of(QualType type) { return type.getUnqualifiedType().getAsString(); }

std::string shortened(const std::string& text) {
    constexpr std::size_t longest = 60;
    return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

bool computes_with_reals(const Stmt& statement) {
    return isa<BinaryOperator, CallExpr>(statement) &&
           llvm::any_of(statement.children(), [](const Stmt* operand) {
               return cast<Expr>(operand)->getType()->hasFloatingRepresentation();
           });
}

/// Notes the calls that read or write the image in a parameter of the kernel, or of a function that gets it.
void add_image_uses(const Kernel& kernel, const ParmVarDecl& image, std::uint32_t argument,
                    twin::Plan& plan) {
    for (const Expr* mention : kernel.mentions_of(image)) {
        while (isa<ImplicitCastExpr, ParenExpr>(kernel.parent(*mention)))
            mention = cast<Expr>(kernel.parent(*mention));
        const auto* call = dyn_cast<CallExpr>(kernel.parent(*mention));
        if (!call) continue;
        const std::size_t index = std::distance(call->arg_begin(), llvm::find(call->arguments(), mention));
        if (const FunctionDecl* callee = own_callee(*call); callee && index < callee->getNumParams())
            add_image_uses(kernel, *callee->getParamDecl(index), argument, plan);
        const bool writes = builtin_name(*call).startswith("write_image");
        const auto is_alike = [&](const twin::ImageUse& use) {
            return use.argument == argument && use.writes == writes;
        };
        if ((writes || builtin_name(*call).startswith("read_image")) &&
            llvm::none_of(plan.image_uses, is_alike))
            plan.image_uses.push_back({kernel.place_of(*call), argument, writes});
    }
}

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
    kernel.walk_all([&](const Stmt& statement) {
        if (may_store_back(kernel, statement) && !isa<CompoundAssignOperator>(statement))
            stored_back_.insert(kernel.text_of(*target_of(statement)->IgnoreParens()));
    });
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

std::uint32_t Catalogue::add_object(Object object) {
    if (plan_.objects.size() == twin::null_object) throw Refusal{"it has more than 65,000 variables"};
    plan_.objects.push_back(std::move(object));
    return plan_.objects.size() - 1;
}

std::uint32_t Catalogue::object_of(const VarDecl& variable) {
    if (const auto known = objects_.find(&variable); known != objects_.end()) return known->second;
    const bool is_local = variable.getType().getAddressSpace() == LangAS::opencl_local;
    return objects_[&variable] =
               add_object({.name = as_written(variable.getName().str()),
                           .kind = is_local ? Object::Kind::local_variable : Object::Kind::variable,
                           .bytes = kernel_.size_of(variable.getType())});
}

std::uint32_t Catalogue::object_of(const StringLiteral& literal) {
    return add_object({.name = shortened(kernel_.text_of(literal)),
                       .kind = Object::Kind::variable,
                       .bytes = kernel_.size_of(literal.getType())});
}

std::uint32_t Catalogue::add_site(const Stmt& at, twin::Site site, unsigned part) {
    if (site.place.empty()) site.place = kernel_.place_of(at);
    if (const auto* expression = dyn_cast<Expr>(&at)) {
        llvm::raw_string_ostream out{site.expression};
        expression->IgnoreParens()->printPretty(out, nullptr, kernel_.ast().getPrintingPolicy());
        site.expression = shortened(as_written(site.expression));
    }
    sites_[{&at, part}] = plan_.sites.size();
    plan_.sites.push_back(std::move(site));
    return plan_.sites.size() - 1;
}

std::optional<std::uint32_t> Catalogue::site_of(const Stmt& at, unsigned part) const {
    const auto found = sites_.find({&at, part});
    return found == sites_.end() ? std::nullopt : std::optional{found->second};
}

std::uint64_t longest_trace(const Kernel& kernel, const twin::Plan& plan) {
    std::map<const FunctionDecl*, std::uint64_t> known;
    return bodies_run_by(kernel.entry(), known) * plan.sites.size();
}

void survey(const Kernel& kernel, const BuildOptions& options, twin::Plan& plan) {
    constexpr std::uint32_t all_dimensions = 7;
    for (const ParmVarDecl* parameter : kernel.entry().parameters()) {
        if (parameter->getType()->isImageType())
            add_image_uses(kernel, *parameter, parameter->getFunctionScopeIndex(), plan);
    }
    kernel.walk_all([&](const Stmt& statement) {
        plan.may_reassociate |= options.allows_reassociation && computes_with_reals(statement);
        if (options.promises_finite_math && plan.unsafe_math.empty() && needs_special_values(statement))
            plan.unsafe_math = kernel.place_of(statement);
        if (isa<AsmStmt>(statement)) plan.has_assembly = plan.has_untraced_writes = true;
        const llvm::StringRef name = builtin_name(statement);
        plan.has_other_effects |= name == "printf" || name.contains("pipe") || name.contains("write") ||
                                  name.startswith("enqueue_");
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
