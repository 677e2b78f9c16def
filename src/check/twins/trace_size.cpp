#include "check/twins/trace_size.hpp"

namespace cleat::intercept {
namespace {

constexpr std::uint64_t sampled_items = 2048;
/// Two groups are traced at least, and no driver's are larger.
constexpr std::uint64_t items_of_two_groups = 16384;
constexpr std::uint64_t most_records = 1 << 24;

}  // namespace

TraceSize trace_size_for(const twin::Plan& plan, const kernels::Geometry& range, std::uint64_t longest_seen,
                         bool is_full) {
    std::uint64_t all_items = 1;
    for (std::size_t axis = 0; axis < range.global.size(); ++axis) {
        // The trace is laid out for groups of one size.
        if (range.local[axis] != 0 && range.global[axis] % range.local[axis] != 0) return {};
        all_items = std::min(all_items * std::min(range.global[axis], most_records), most_records);
    }
    // For each work-item. One more than it needs shows that it was not cut short.
    const std::uint64_t fewest =
        plan.longest_trace != 0 ? std::min<std::uint64_t>(plan.longest_trace + 1, 64) : 64;
    const std::uint64_t most = plan.longest_trace != 0 ? plan.longest_trace + 1
                               : longest_seen != 0
                                   ? std::max<std::uint64_t>(4 * longest_seen, is_full ? 64 : 1024)
                               : is_full ? 1 << 16
                                         : 1 << 12;
    const std::uint64_t items = std::min(all_items, is_full ? most_records / fewest : sampled_items);
    const std::uint64_t budget = !is_full                                       ? 1 << 19
                                 : longest_seen == 0 && plan.longest_trace == 0 ? 1 << 22
                                                                                : most_records;
    const std::uint64_t wanted = std::min(all_items, std::max(items, items_of_two_groups)) * most;
    const std::uint64_t records = std::max(std::min(wanted, budget), items * fewest);
    return {static_cast<std::uint32_t>(items),
            static_cast<std::uint32_t>(records + records / (twin::bonus_share - 1))};
}

std::uint32_t likely_edge(const twin::Plan& plan, const kernels::Launch& launch) {
    std::uint64_t count = 0;
    for (const twin::Term& term : plan.terms) {
        const std::uint64_t value =
            term.op == twin::Term::Op::argument ? launch.arguments.at(term.number).integer : 0;
        if (value <= INT32_MAX) count = std::max(count, value);
    }
    return (count - std::min(count, launch.geometry.offset[0])) % launch.geometry.global[0];
}

}  // namespace cleat::intercept
