#include "rewriter/used_bytes.hpp"

#include <llvm/ADT/BitVector.h>

namespace cleat::rewriter {

using namespace clang;
using llvm::BitVector;

namespace {

constexpr std::uint64_t largest_value = 4096;

class ByteSearch {
public:
    explicit ByteSearch(const Kernel& kernel) : kernel_{kernel} {}

    /// It is a value, or a plain variable or a part of one.
    BitVector of(const Expr& value) {
        if (kernel_.is_discarded(value)) return filled(value.getType(), false);
        if (--steps_left_ < 0) return filled(value.getType(), true);
        if (const VarDecl* variable = kernel_.initialized_by(value)) return of_variable(variable, value);
        const auto* outer = dyn_cast_or_null<Expr>(kernel_.parent(value));
        if (!outer) return filled(value.getType(), true);
        if (const auto* member = dyn_cast<MemberExpr>(outer); member && !member->isArrow())
            return of_member(*member);
        if (const auto* swizzle = dyn_cast<ExtVectorElementExpr>(outer); swizzle && !swizzle->isArrow())
            return of_swizzle(*swizzle);
        if (const Expr* target = target_of(*outer); target && kernel_.is_discarded(*outer)) {
            return target == &value ? filled(value.getType(), false)
                                    : of_variable(variable_of(target), value);
        }
        if (const FunctionDecl* callee = own_callee(*outer)) {
            const auto arguments = cast<CallExpr>(outer)->arguments();
            const std::size_t index = std::distance(arguments.begin(), llvm::find(arguments, &value));
            return of_variable(index < callee->getNumParams() ? callee->getParamDecl(index) : nullptr, value);
        }
        const auto* binary = dyn_cast<BinaryOperator>(outer);
        const bool keeps_places = isa<ParenExpr, ImplicitCastExpr>(outer) ||
                                  (binary && (binary->isAdditiveOp() || binary->isMultiplicativeOp()));
        return keeps_places && are_alike(outer->getType(), value.getType()) ? of(*outer)
                                                                            : filled(value.getType(), true);
    }

private:
    BitVector filled(QualType type, bool is_used) const { return BitVector(kernel_.size_of(type), is_used); }
    bool are_alike(QualType a, QualType b) const { return kernel_.ast().hasSameUnqualifiedType(a, b); }

    BitVector of_member(const MemberExpr& member) {
        BitVector used = filled(member.getBase()->getType(), false);
        const BitVector part = of(member);
        const std::uint64_t offset = kernel_.ast().getFieldOffset(member.getMemberDecl()) / 8;
        for (const unsigned byte : part.set_bits()) {
            if (offset + byte < used.size()) used.set(offset + byte);
        }
        return used;
    }

    BitVector of_swizzle(const ExtVectorElementExpr& swizzle) {
        const QualType type = swizzle.getBase()->getType();
        BitVector used = filled(type, false);
        const std::uint64_t width = kernel_.size_of(type->castAs<VectorType>()->getElementType());
        llvm::SmallVector<std::uint32_t> components;
        swizzle.getEncodedElementAccess(components);
        const BitVector part = of(swizzle);
        for (const unsigned byte : part.set_bits()) {
            if (byte / width < components.size()) used.set(components[byte / width] * width + byte % width);
        }
        return used;
    }

    /// Wherever the variable is used, and whatever it holds by then.
    BitVector of_variable(const VarDecl* variable, const Expr& value) {
        if (!kernel_.is_plain(variable) || !are_alike(variable->getType(), value.getType()) ||
            !open_.insert(variable).second)
            return filled(value.getType(), true);
        BitVector used = filled(value.getType(), false);
        for (const Expr* mention : kernel_.mentions_of(*variable)) {
            if (!used.all()) used |= of(*mention);
        }
        open_.erase(variable);
        return used;
    }

    const Kernel& kernel_;
    /// The variables that the search is in.
    std::set<const VarDecl*> open_;
    int steps_left_ = 400;
};

}  // namespace

std::vector<std::uint8_t> used_bytes_of(const Kernel& kernel, const Expr& value) {
    const QualType type = value.getType();
    if ((!type->isVectorType() && !type->isRecordType()) || kernel.size_of(type) > largest_value) return {};
    const BitVector used = ByteSearch{kernel}.of(value);
    if (used.all()) return {};
    std::vector<std::uint8_t> bytes(used.size());
    for (const unsigned byte : used.set_bits()) bytes[byte] = 1;
    return bytes;
}

}  // namespace cleat::rewriter
