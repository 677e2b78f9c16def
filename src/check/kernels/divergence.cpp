#include "check/kernels/divergence.hpp"

namespace cleat::kernels {

std::optional<TracedFault> find_divergence(const twin::Plan& plan, const Slices& slices) {
    using Kind = twin::Site::Kind;
    const auto way_of = [&](std::size_t item) {
        std::vector<TraceRecord> way;
        for (const TraceRecord& record : slices.of_item[item]) {
            const twin::Site& site = plan.sites[record.site - 1];
            if (site.is_copy() || (site.kind >= Kind::barrier && site.kind != Kind::passing))
                way.push_back(record);
            if (site.kind == Kind::leaving) break;
        }
        return way;
    };
    std::vector<TraceRecord> model;
    for (std::size_t item = 0; item < slices.of_item.size(); ++item) {
        const std::size_t leader = item - item % slices.group_size;
        if (item == leader) model = way_of(item);
        const std::vector<TraceRecord> way = way_of(item);
        const auto [theirs, ours] = std::ranges::mismatch(model, way);
        using Party = std::optional<TracedFault::Party>;
        Party first = theirs == model.end() ? Party{} : Party{{theirs->site - 1, slices.global_id(leader)}};
        Party second = ours == way.end() ? Party{} : Party{{ours->site - 1, slices.global_id(item)}};
        if ((!first && slices.is_cut(leader)) || (!second && slices.is_cut(item))) continue;
        if (first && second && first->site == second->site)
            return TracedFault{TracedFault::Kind::unequal_copy, *first, second};
        const auto arrives = [&](const Party& party) {
            return party && plan.sites[party->site].kind != Kind::leaving;
        };
        if (!arrives(first)) std::swap(first, second);
        if (first && arrives(first)) return TracedFault{TracedFault::Kind::divergence, *first, second};
    }
    return std::nullopt;
}

}  // namespace cleat::kernels
