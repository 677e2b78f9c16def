#include "check/kernels/proof.hpp"

#include <algorithm>
#include <bit>

namespace cleat::kernels {
namespace {

__extension__ using Number = __int128;
using twin::Term;
using Op = Term::Op;

/// The values from `low` to `high` in steps of `stride`. It is empty where the code cannot be reached.
struct Interval {
    Number low = 0;
    Number high = 0;
    Number stride = 1;

    bool empty() const { return low > high; }
    bool is_single() const { return low == high; }
};

constexpr Interval nothing{1, 0};

Interval whole_type(const Term& term) {
    // Anything beyond 80 bits is out of every bound, and a sum of two such still fits.
    const Number values = Number{1} << std::min<int>(term.bits, 80);
    return term.is_signed ? Interval{-values / 2, values / 2 - 1} : Interval{0, values - 1};
}

Interval from_corners(Interval a, Interval b, auto combine) {
    const auto [low, high] = std::minmax(
        {combine(a.low, b.low), combine(a.low, b.high), combine(a.high, b.low), combine(a.high, b.high)});
    return {low, high};
}

Interval between(Interval value, Number low, Number high) {
    if (low > value.low) value.low += (low - value.low + value.stride - 1) / value.stride * value.stride;
    value.high = std::min(value.high, high);
    if (!value.empty()) value.high -= (value.high - value.low) % value.stride;
    return value;
}

Interval refined(Op comparison, Interval value, Interval bound) {
    switch (comparison) {
        case Op::less: return between(value, value.low, bound.high - 1);
        case Op::at_most: return between(value, value.low, bound.high);
        case Op::greater: return between(value, bound.low + 1, value.high);
        case Op::at_least: return between(value, bound.low, value.high);
        case Op::equal: return between(value, bound.low, bound.high);
        default:
            if (!bound.is_single()) return value;
            return between(value, value.low + (value.low == bound.low ? 1 : 0),
                           value.high - (value.high == bound.low ? 1 : 0));
    }
}

Interval of_launch(const Term& term, const Launch& launch) {
    if (term.op == Op::argument) {
        const int spare = 64 - term.bits;
        const std::uint64_t bits = launch.arguments.at(term.number).integer << spare;
        const Number value =
            term.is_signed ? Number{static_cast<std::int64_t>(bits) >> spare} : Number{bits >> spare};
        return {value, value};
    }
    const Number global = launch.geometry.global.at(term.number);
    const Number local = global == 1 ? 1 : launch.geometry.local.at(term.number);
    const Number offset = launch.geometry.offset.at(term.number);
    const Number largest = local == 0 ? global : local;
    const Number groups = local == 0 ? global : (global + local - 1) / local;
    switch (term.op) {
        case Op::global_id: return {offset, offset + global - 1};
        case Op::local_id: return {0, largest - 1};
        case Op::group_id: return {0, groups - 1};
        case Op::global_size: return {global, global};
        case Op::local_size: return {local != 0 && global % local == 0 ? local : 1, largest};
        case Op::groups: return {local == 0 ? 1 : groups, groups};
        default: return {offset, offset};
    }
}

/// Only a signed int or long cannot wrap around.
Interval of_counter(const Term& term, Interval start, Interval step) {
    const Interval all = whole_type(term);
    const bool may_wrap = !term.is_signed || term.bits < 32;
    if (step.low >= 0) {
        const Number stride = start.is_single() && step.is_single() && step.low > 0 ? step.low : 1;
        if (!may_wrap) return {start.low, all.high, stride};
        return !term.is_signed && (stride & (stride - 1)) == 0
                   ? Interval{start.low % stride, all.high, stride}
                   : all;
    }
    return step.high <= 0 && !may_wrap ? Interval{all.low, start.high} : all;
}

/// Without regard to the term's type. None if it may be any value.
std::optional<Interval> computed(const Term& term, Interval a, Interval b) {
    constexpr Number huge = Number{1} << 62;
    const auto is_huge = [](Interval one, Number limit) { return one.low < -limit || one.high > limit; };
    const bool are_natural = a.low >= 0 && b.low >= 0;
    const bool is_plain_shift = are_natural && b.high < std::min<int>(term.bits, 62);
    switch (term.op) {
        case Op::add: return Interval{a.low + b.low, a.high + b.high};
        case Op::subtract: return Interval{a.low - b.high, a.high - b.low};
        case Op::multiply:
            if ((is_huge(a, huge) && is_huge(b, 1 << 30)) || (is_huge(b, huge) && is_huge(a, 1 << 30)))
                return std::nullopt;
            return from_corners(a, b, std::multiplies{});
        case Op::divide: return b.low > 0 ? std::optional{from_corners(a, b, std::divides{})} : std::nullopt;
        case Op::remainder:
            if (b.low <= 0) return std::nullopt;
            return Interval{a.low >= 0 ? 0 : 1 - b.high, std::clamp<Number>(a.high, 0, b.high - 1)};
        case Op::shift_left:
            return is_plain_shift ? std::optional{Interval{a.low << b.low, a.high << b.high}} : std::nullopt;
        case Op::shift_right:
            return is_plain_shift ? std::optional{Interval{a.low >> b.high, a.high >> b.low}} : std::nullopt;
        case Op::bit_and:
            if (a.low < 0 && b.low < 0) return std::nullopt;
            return Interval{0, are_natural ? std::min(a.high, b.high) : a.low >= 0 ? a.high : b.high};
        case Op::bit_or:
            if (!are_natural) return std::nullopt;
            return Interval{0,
                            (Number{1} << std::bit_width(static_cast<std::uint64_t>(a.high | b.high))) - 1};
        case Op::minimum: return Interval{std::min(a.low, b.low), std::min(a.high, b.high)};
        case Op::maximum: return Interval{std::max(a.low, b.low), std::max(a.high, b.high)};
        case Op::convert: return a;
        case Op::counter: return of_counter(term, a, b);
        case Op::shrinking: return are_natural ? std::optional{Interval{0, a.high}} : std::nullopt;
        case Op::growing:
            return are_natural && term.bits >= 32 ? std::optional{Interval{0, whole_type(term).high}}
                                                  : std::nullopt;
        default: return std::nullopt;
    }
}

Interval evaluate(const twin::Plan& plan, const Term& term, const std::vector<Interval>& earlier,
                  const Launch& launch) {
    if (term.op == Op::constant) return {term.number, term.number};
    const Interval all = whole_type(term);
    if (term.op == Op::any) return all;
    if (term.op < Op::add) return of_launch(term, launch);
    const Interval a = earlier[term.a];
    const Interval b = earlier[term.b];
    if (term.op == Op::either)
        return a.empty() ? b : b.empty() ? a : Interval{std::min(a.low, b.low), std::max(a.high, b.high)};
    // A loop's step may never be reached.
    if (b.empty() && term.op >= Op::counter && term.op < Op::less) return a;
    if (a.empty() || b.empty() || earlier[term.c].empty()) return nothing;
    // The comparison says nothing of a value that its conversion may have changed.
    if (term.op >= Op::less) {
        const Interval kept = whole_type(plan.terms[term.b]);
        return a.low >= kept.low && a.high <= kept.high ? refined(term.op, a, earlier[term.c]) : a;
    }
    const std::optional<Interval> result = computed(term, a, b);
    return result && result->low >= all.low && result->high <= all.high ? *result : all;
}

}  // namespace

std::vector<bool> sites_to_check(const twin::Plan& plan, const Launch& launch) {
    std::vector<Interval> values;
    values.reserve(plan.terms.size());
    for (const Term& term : plan.terms) values.push_back(evaluate(plan, term, values, launch));

    std::vector<bool> open(plan.sites.size());
    for (std::size_t site = 0; site < open.size(); ++site) open[site] = plan.sites[site].is_unprovable;
    for (const twin::Obligation& duty : plan.obligations) {
        const Interval offset = values[duty.offset];
        if (offset.empty()) continue;
        const twin::Site& site = plan.sites[duty.site];
        twin::Bounds bounds{0, static_cast<std::int64_t>(duty.size)};
        bool is_aligned = true;
        if (duty.object != twin::unknown_object) {
            bounds = launch.arguments.at(duty.object).bounds;
            is_aligned = launch.arguments.at(duty.object).is_aligned || site.alignment == 1;
        }
        const bool is_forbidden =
            (bounds.floor_and_flags & ((site.writes() ? 1 : 0) | (site.reads() ? 2 : 0))) != 0;
        if (is_forbidden || !is_aligned || offset.low < bounds.low || offset.high + duty.bytes > bounds.high)
            open[duty.site] = true;
    }
    return open;
}

}  // namespace cleat::kernels
