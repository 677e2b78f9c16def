#include "check/twins/kernel_knowledge.hpp"
#include "check/process/process_host.hpp"

namespace cleat::intercept {
namespace {

bool is_repeat(const kernels::Launch& a, const kernels::Launch& b) {
    const auto value = [](const kernels::Argument& one) {
        return std::tuple{one.size, one.integer, one.serial};
    };
    return a.geometry == b.geometry && std::ranges::equal(a.arguments, b.arguments, {}, value, value);
}

}  // namespace

KernelKnowledge::KernelKnowledge(twin::Plan its_plan)
    : plan{std::move(its_plan)}, matters_to_proof_(plan.parameters) {
    std::vector<bool> is_needed(plan.terms.size());
    for (const twin::Obligation& duty : plan.obligations) is_needed[duty.offset] = true;
    for (std::size_t index = plan.terms.size(); index-- > 0;) {
        const twin::Term& term = plan.terms[index];
        if (!is_needed[index]) continue;
        for (const std::uint32_t operand : {term.a, term.b, term.c}) is_needed[operand] = true;
        if (term.op == twin::Term::Op::argument) matters_to_proof_.at(term.number) = 1;
    }
    for (const twin::RowIndex& row : plan.rows) matters_to_proof_.at(row.width) = 1;
}

std::uint64_t KernelKnowledge::proof_key(const kernels::Launch& launch) const {
    const kernels::Geometry& range = launch.geometry;
    model::SmallVector<std::uint64_t, 64> words{launch.site, range.dimensions};
    for (std::size_t axis = 0; axis < range.dimensions; ++axis)
        words.insert(words.end(), {range.global[axis], range.local[axis], range.offset[axis]});
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        const kernels::Argument& argument = launch.arguments[index];
        words.push_back((argument.size * 4) + (argument.is_null ? 2 : 0) + (argument.is_aligned ? 1 : 0));
        if (matters_to_proof_[index]) words.push_back(argument.integer);
        if (plan.objects[index].kind == twin::Object::Kind::value) continue;
        for (const std::int64_t bound :
             {argument.bounds.low, argument.bounds.high, argument.bounds.floor_and_flags})
            words.push_back(bound);
    }
    return hash_bytes(words.data(), words.size() * sizeof(std::uint64_t), 0);
}

void KernelKnowledge::note_proved(const kernels::Launch& launch) {
    const std::uint64_t key = proof_key(launch);
    proved_keys_[key % proved_keys_.size()].store(key, std::memory_order_relaxed);
}

bool KernelKnowledge::has_proved(const kernels::Launch& launch) const {
    const std::uint64_t key = proof_key(launch);
    return proved_keys_[key % proved_keys_.size()].load(std::memory_order_relaxed) == key;
}

bool KernelKnowledge::passes_untraced() {
    const std::uint64_t launches = launches_.load(std::memory_order_relaxed);
    if (launches >= next_trace_.load(std::memory_order_relaxed)) return false;
    // It only paces the samples, so a count that another thread overwrites does no harm.
    launches_.store(launches + 1, std::memory_order_relaxed);
    return true;
}

bool KernelKnowledge::is_due_for_trace(const kernels::Launch& launch) {
    constexpr std::size_t most_sites = 8;
    constexpr std::uint64_t first_gap = 1024;
    const bool is_new = traced_sites_.size() < most_sites && !traced_sites_.contains(launch.site) &&
                        !is_repeat(launch, last_traced_);
    if (!passes_untraced()) {
        const std::uint64_t launches = ++launches_;
        next_trace_ = launches < 2 ? launches : std::max(first_gap, 8 * launches);
    } else if (!is_new) {
        return false;
    }
    if (traced_sites_.size() < most_sites) traced_sites_.insert(launch.site);
    last_traced_ = launch;
    return true;
}

}  // namespace cleat::intercept
