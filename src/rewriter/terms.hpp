#pragma once

#include "rewriter/kernel.hpp"

namespace cleat::rewriter {

using Op = twin::Term::Op;
using TermId = std::uint32_t;

/// Builds a plan's terms. Equal operations on equal terms are one term, so a term stands for one value of a
/// work-item, and what a condition shows about it holds wherever it comes up again.
class Terms {
public:
    struct Type {
        std::uint8_t bits = 64;
        bool is_signed = true;
    };
    /// Wide enough for any offset.
    static constexpr Type exact{127, true};

    explicit Terms(std::vector<twin::Term>& terms) : terms_{terms} { constant(0); }

    TermId constant(std::int64_t number) { return leaf(Op::constant, exact, number); }
    TermId leaf(Op op, Type type, std::int64_t number) {
        return shared({op, type.bits, type.is_signed, 0, 0, 0, number});
    }
    TermId apply(Op op, Type type, TermId a, TermId b = 0, TermId c = 0) {
        return shared({op, type.bits, type.is_signed, a, b, c});
    }
    /// A value that may differ from every other.
    TermId fresh(Op op, Type type, TermId a = 0, TermId b = 0) {
        terms_.push_back({op, type.bits, type.is_signed, a, b});
        return terms_.size() - 1;
    }
    TermId scaled_sum(TermId start, TermId index, std::uint64_t stride) {
        return apply(Op::add, exact, start,
                     apply(Op::multiply, exact, index, constant(static_cast<std::int64_t>(stride))));
    }

    const twin::Term& operator[](TermId id) const { return terms_[id]; }
    Type type_of(TermId id) const { return {terms_[id].bits, terms_[id].is_signed}; }
    std::size_t size() const { return terms_.size(); }

private:
    TermId shared(const twin::Term& term) {
        const auto [entry, is_new] = known_.try_emplace(
            {term.op, term.bits, term.is_signed, term.a, term.b, term.c, term.number}, terms_.size());
        if (is_new) terms_.push_back(term);
        return entry->second;
    }

    std::vector<twin::Term>& terms_;
    std::map<std::tuple<Op, std::uint8_t, bool, TermId, TermId, TermId, std::int64_t>, TermId> known_;
};

}  // namespace cleat::rewriter
