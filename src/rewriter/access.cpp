#include "rewriter/access.hpp"

#include <clang/AST/RecordLayout.h>

namespace cleat::rewriter {

using namespace clang;
using Kind = twin::Site::Kind;

namespace {

const Expr* decayed_array(const Expr& expression) {
    const auto* decay = dyn_cast<ImplicitCastExpr>(expression.IgnoreParens());
    return decay && decay->getCastKind() == CK_ArrayToPointerDecay ? decay->getSubExpr()->IgnoreParens()
                                                                   : nullptr;
}

bool add_steps(const Kernel& kernel, const Expr& lvalue, Path& path);

bool start_at_pointer(const Kernel& kernel, const Expr& pointer, const Expr* index, Path& path) {
    const QualType element = pointer.getType()->getPointeeType();
    if (const Expr* array = decayed_array(pointer); array && add_steps(kernel, *array, path)) {
        const bool continues = isa<ArraySubscriptExpr>(array) && !path.steps.empty();
        std::optional<std::size_t> member_array = continues ? path.steps.back().member_array : std::nullopt;
        if (const std::uint64_t bytes = bounded_member_bytes(kernel, *array)) {
            member_array = path.member_arrays.size();
            path.member_arrays.push_back({bytes, kernel.size_of(kernel.ast().getBaseElementType(element))});
        }
        path.steps.push_back({{}, index, kernel.size_of(element), member_array});
        return true;
    }
    // An array in a struct that is only a value, such as a result, lies in no address space.
    if (decayed_array(pointer) && !element.hasAddressSpace()) return false;
    path = {.pointer = &pointer,
            .steps = {{{}, index, kernel.size_of(element)}},
            .alignment = kernel.alignment_of(element)};
    return true;
}

bool add_steps(const Kernel& kernel, const Expr& lvalue, Path& path) {
    const Expr* bare = lvalue.IgnoreParens();
    if (const VarDecl* variable = variable_of(bare)) {
        path.variable = variable;
        return !variable->getType()->isIncompleteType();
    }
    if (const auto* unary = dyn_cast<UnaryOperator>(bare)) {
        return unary->getOpcode() == UO_Deref &&
               start_at_pointer(kernel, *unary->getSubExpr(), nullptr, path);
    }
    if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(bare)) {
        const Expr& base = *subscript->getBase();
        if (base.getType()->isPointerType()) return start_at_pointer(kernel, base, subscript->getIdx(), path);
        if (!add_steps(kernel, base, path) || isa<ExtVectorElementExpr>(base.IgnoreParens())) return false;
        path.steps.push_back({{}, subscript->getIdx(), kernel.size_of(bare->getType())});
        return true;
    }
    if (const auto* member = dyn_cast<MemberExpr>(bare)) {
        const Expr& base = *member->getBase();
        if (!(member->isArrow() ? start_at_pointer(kernel, base, nullptr, path)
                                : add_steps(kernel, base, path)))
            return false;
        path.offset += kernel.ast().getFieldOffset(member->getMemberDecl()) / 8;
        // An anonymous struct's members are named as its parent's.
        if (member->getMemberDecl()->getIdentifier())
            path.steps.push_back({"." + member->getMemberDecl()->getName().str()});
        return true;
    }
    if (const auto* swizzle = dyn_cast<ExtVectorElementExpr>(bare)) {
        const Expr& base = *swizzle->getBase();
        if (!(swizzle->isArrow() ? start_at_pointer(kernel, base, nullptr, path)
                                 : add_steps(kernel, base, path)))
            return false;
        path.steps.push_back({"." + swizzle->getAccessor().getName().str()});
        return true;
    }
    return false;
}

/// The components of the whole vector that a swizzle, or a swizzle of one, names.
llvm::SmallVector<std::uint32_t> components_of(const ExtVectorElementExpr& swizzle) {
    llvm::SmallVector<std::uint32_t> chosen;
    swizzle.getEncodedElementAccess(chosen);
    if (const auto* inner = dyn_cast<ExtVectorElementExpr>(swizzle.getBase()->IgnoreParens())) {
        const auto all = components_of(*inner);
        for (std::uint32_t& component : chosen)
            component = all[std::min<std::size_t>(component, all.size() - 1)];
    }
    return chosen;
}

/// The number in "vload4" or "vstorea_half8_rte", or 1.
std::uint64_t width_in(llvm::StringRef name) {
    std::uint64_t width = 1;
    return name.drop_until(llvm::isDigit).take_while(llvm::isDigit).getAsInteger(10, width) ? 1 : width;
}

}  // namespace

std::optional<Path> Path::of(const Kernel& kernel, const Expr& lvalue) {
    Path path;
    const QualType type = lvalue.getType();
    if (type->isIncompleteType() || !add_steps(kernel, lvalue, path)) return std::nullopt;
    const auto* vector = type->getAs<VectorType>();
    const std::uint64_t component = kernel.size_of(vector ? vector->getElementType() : type);
    path.bytes = component * (vector ? vector->getNumElements() : 1);
    path.alignment = std::min(path.alignment, kernel.alignment_of(type));
    if (const auto* swizzle = dyn_cast<ExtVectorElementExpr>(lvalue.IgnoreParens())) {
        const auto chosen = components_of(*swizzle);
        const auto [first, last] = std::ranges::minmax(chosen);
        path.offset += first * component;
        path.bytes = (last - first + 1) * component;
        path.has_gaps = last - first + 1 > chosen.size();
        path.alignment = std::min<std::uint32_t>(path.alignment, component);
    }
    return path;
}

std::uint64_t bounded_member_bytes(const Kernel& kernel, const Expr& array) {
    const auto* member = dyn_cast<MemberExpr>(array.IgnoreParens());
    const ConstantArrayType* type = member ? kernel.ast().getAsConstantArrayType(member->getType()) : nullptr;
    if (!type) return 0;
    const auto* field = cast<FieldDecl>(member->getMemberDecl());
    const bool is_last = field->getParent()->isUnion() ||
                         field->getFieldIndex() + 1 == std::distance(field->getParent()->field_begin(),
                                                                     field->getParent()->field_end());
    return is_last && type->getSize().ule(1) ? 0 : kernel.size_of(member->getType());
}

bool has_padding(const Kernel& kernel, QualType type) {
    const RecordDecl* record = type->getAsRecordDecl();
    if (!record) return false;
    std::uint64_t bytes = 0;
    for (const FieldDecl* field : record->fields()) {
        const QualType element = kernel.ast().getBaseElementType(field->getType());
        const auto* vector = element->getAs<VectorType>();
        if (has_padding(kernel, element) || (vector && vector->getNumElements() == 3)) return true;
        bytes += kernel.size_of(field->getType());
    }
    return record->isUnion() || bytes != kernel.size_of(type);
}

bool is_shared(QualType type) {
    const LangAS space = type.getAddressSpace();
    return space == LangAS::opencl_global || space == LangAS::opencl_local || space == LangAS::opencl_generic;
}

std::vector<BuiltinAccess> accesses_of(const Kernel& kernel, const CallExpr& call) {
    const llvm::StringRef name = builtin_name(call);
    const auto through = [&](unsigned pointer, Kind kind) {
        const QualType element = call.getArg(pointer)->getType()->getPointeeType();
        return BuiltinAccess{.pointer = pointer,
                             .kind = kind,
                             .bytes = kernel.size_of(element),
                             .alignment = kernel.alignment_of(element)};
    };
    const unsigned count = call.getNumArgs();
    if (name.empty() || count == 0) return {};
    const bool ends_in_pointer = call.getArg(count - 1)->getType()->isPointerType();

    if ((name.startswith("vload") || name.startswith("vstore")) && ends_in_pointer && count >= 2) {
        const bool stores = name.startswith("vstore");
        BuiltinAccess access = through(count - 1, stores ? Kind::write : Kind::read);
        const bool is_aligned = name.contains("a_half");
        const std::uint64_t width = width_in(name);
        access.index = count - 2;
        access.stride = access.bytes * (is_aligned && width == 3 ? 4 : width);
        access.bytes *= width;
        if (is_aligned) access.alignment = access.stride;
        if (stores) access.value = 0;
        return {access};
    }
    if ((name.startswith("atomic_") || name.startswith("atom_")) &&
        call.getArg(0)->getType()->isPointerType()) {
        return {through(0, name.startswith("atomic_load") ? Kind::atomic_read : Kind::atomic)};
    }
    if (name == "async_work_group_copy" || name == "async_work_group_strided_copy") {
        std::vector both{through(0, Kind::copy_to), through(1, Kind::copy_from)};
        for (BuiltinAccess& side : both) {
            side.count = 2;
            const bool is_global = call.getArg(side.pointer)->getType()->getPointeeType().getAddressSpace() !=
                                   LangAS::opencl_local;
            if (name.contains("strided") && is_global) side.spacing = 3;
        }
        return both;
    }
    constexpr llvm::StringLiteral with_second_result[] = {"sincos", "fract",  "frexp",
                                                          "modf",   "remquo", "lgamma_r"};
    if (llvm::is_contained(with_second_result, name) && ends_in_pointer)
        return {through(count - 1, Kind::write)};
    return {};
}

std::optional<unsigned> unclamped_coordinates(const Kernel& kernel, const CallExpr& call) {
    const llvm::StringRef name = builtin_name(call);
    const bool writes = name.startswith("write_image") && call.getNumArgs() == 3;
    if (!writes && !name.startswith("read_image")) return std::nullopt;
    const auto* image = call.getArg(0)->getType()->getAs<BuiltinType>();
    const llvm::StringRef type = image ? image->getName(kernel.ast().getPrintingPolicy()) : "";
    if (type.contains("msaa") || !variable_of(call.getArg(0)->IgnoreParenImpCasts())) return std::nullopt;
    if (writes || call.getNumArgs() == 2) return 1;
    if (call.getNumArgs() != 3) return std::nullopt;

    const Expr* sampler = call.getArg(1)->IgnoreParenImpCasts();
    if (const VarDecl* named = variable_of(sampler))
        sampler =
            isa<ParmVarDecl>(named) || !named->getInit() ? nullptr : named->getInit()->IgnoreParenImpCasts();
    // Normalized coordinates, any addressing mode, or a linear filter.
    constexpr std::int64_t lenient_bits = 0x2F;
    const auto bits = sampler ? kernel.constant(*sampler) : std::nullopt;
    return bits && (*bits & lenient_bits) == 0 ? std::optional{2U} : std::nullopt;
}

}  // namespace cleat::rewriter
