#pragma once

#include "rewriter/terms.hpp"

namespace cleat::rewriter {

/// An integer, or a pointer's offset from the start of its object.
struct Value {
    TermId term = 0;
    std::uint32_t object = twin::unknown_object;
    /// False for a pointer that may be anywhere in its object's struct, or in any object.
    bool is_exact = false;
    std::uint64_t alignment = 1;

    bool operator==(const Value&) const = default;
};

struct State {
    std::map<const VarDecl*, Value> variables;
    /// For a term, the same value with what the conditions so far say about it.
    std::map<TermId, TermId> facts;
    bool is_reachable = true;
};

/// What the prover knows at one point of a kernel: a term for each plain variable, and facts about terms.
class SymbolicState {
protected:
    SymbolicState(const Kernel& kernel, twin::Plan& plan) : kernel_{kernel}, terms_{plan.terms} {}

    Terms::Type type_of(clang::QualType type) const {
        if (!type->isIntegerType()) return {};
        return {static_cast<std::uint8_t>(kernel_.ast().getIntWidth(type)),
                type->isSignedIntegerOrEnumerationType()};
    }
    Value unknown(clang::QualType type) {
        return {type->isIntegerType() ? terms_.fresh(Op::any, type_of(type)) : 0};
    }

    static TermId known_in(const State& state, TermId term) {
        for (auto fact = state.facts.find(term); fact != state.facts.end(); fact = state.facts.find(term))
            term = fact->second;
        return term;
    }
    Value make(Op op, clang::QualType type, TermId a, TermId b = 0) {
        return {known_in(state_, terms_.apply(op, type_of(type), a, b))};
    }

    void bind(const clang::VarDecl* variable, Value value) {
        if (kernel_.is_plain(variable) && variable->getType()->isScalarType())
            state_.variables[variable] = value;
    }
    Value read(const clang::VarDecl* variable, clang::QualType type) {
        if (!state_.variables.contains(variable)) bind(variable, unknown(type));
        const auto found = state_.variables.find(variable);
        if (found == state_.variables.end()) return unknown(type);
        Value value = found->second;
        if (type->isIntegerType()) value.term = known_in(state_, value.term);
        return value;
    }

    Value join(Value a, Value b, clang::QualType type) {
        if (a == b) return a;
        if (a.object != b.object) return {};
        return {
            terms_.fresh(Op::either, type->isPointerType() ? Terms::exact : type_of(type), a.term, b.term),
            a.object, a.is_exact && b.is_exact, std::min(a.alignment, b.alignment)};
    }

    void merge(const State& other, const std::map<TermId, TermId>& common_facts) {
        if (!other.is_reachable) return;
        if (!state_.is_reachable) {
            state_ = other;
            return;
        }
        std::erase_if(state_.variables,
                      [&](const auto& entry) { return !other.variables.contains(entry.first); });
        for (auto& [variable, value] : state_.variables) {
            Value theirs = other.variables.at(variable);
            if (theirs == value) continue;
            if (variable->getType()->isIntegerType()) {
                theirs.term = known_in(other, theirs.term);
                value.term = known_in(state_, value.term);
            }
            value = join(value, theirs, variable->getType());
        }
        state_.facts = common_facts;
    }

    State assuming(clang::BinaryOperatorKind comparison, TermId left, TermId right) {
        static const std::map<clang::BinaryOperatorKind, Op> ops{
            {clang::BO_LT, Op::less},     {clang::BO_LE, Op::at_most}, {clang::BO_GT, Op::greater},
            {clang::BO_GE, Op::at_least}, {clang::BO_EQ, Op::equal},   {clang::BO_NE, Op::unequal}};
        State result = state_;
        const auto refine = [&](Op op, TermId compared, TermId bound) {
            const auto add_fact = [&](TermId term) {
                if (terms_[term].op == Op::constant) return;
                const TermId best = known_in(result, term);
                result.facts[best] = terms_.apply(op, terms_.type_of(term), best, compared, bound);
            };
            add_fact(compared);
            if (terms_[compared].op == Op::convert) add_fact(terms_[compared].a);
        };
        refine(ops.at(comparison), left, right);
        refine(ops.at(clang::BinaryOperator::reverseComparisonOp(comparison)), right, left);
        return result;
    }

    /// A pointer that is only moved stays in its object.
    void forget(const clang::Stmt* statement) {
        walk(statement, [&](const clang::Stmt& inner) {
            const auto found = state_.variables.find(variable_of(target_of(inner)));
            if (found == state_.variables.end()) return;
            const bool is_moved = found->first->getType()->isPointerType() &&
                                  clang::isa<clang::UnaryOperator, clang::CompoundAssignOperator>(inner);
            found->second = is_moved ? Value{0, found->second.object} : unknown(found->first->getType());
        });
    }

    const Kernel& kernel_;
    Terms terms_;
    State state_;
};

}  // namespace cleat::rewriter
