#pragma once

#include <cstring>

#include "check/kernels/trace.hpp"

namespace cleat::kernels {

using twin::TraceRecord;
using Records = std::span<const TraceRecord>;

/// The trace, cut up by group and work-item.
class Slices {
public:
    Slices(const twin::Plan& plan, const Launch& launch, Records trace) : launch_{launch} {
        constexpr std::size_t header_records = sizeof header_ / sizeof(TraceRecord);
        std::memcpy(&header_, trace.data(), sizeof header_);
        group_size = std::uint64_t{header_.local_size[0]} * header_.local_size[1] * header_.local_size[2];
        const std::uint64_t items = group_size * header_.traced_groups;
        if (header_.slice == 0 || items > (trace.size() - header_records) / header_.slice) return;
        is_complete = header_.traced_groups == all_groups();
        for (std::uint64_t item = 0; item < items; ++item) {
            const Records slice = trace.subspan(header_records + item * header_.slice, header_.slice);
            const auto end = std::ranges::find_if(
                slice, [&](const TraceRecord& one) { return one.site == 0 || one.site > plan.sites.size(); });
            of_item.emplace_back(slice.begin(), end);
            is_complete = is_complete && !is_cut(item);
        }
    }

    bool is_cut(std::size_t item) const { return of_item[item].size() == header_.slice; }

    WorkItem global_id(std::size_t item) const {
        const std::uint64_t place = item / group_size;
        std::uint64_t group =
            place < header_.traced_groups / 2 ? place : all_groups() - (header_.traced_groups - place);
        std::uint64_t local = item % group_size;
        WorkItem id{};
        for (std::size_t axis = 0; axis < id.size(); ++axis) {
            id[axis] = launch_.geometry.offset[axis] +
                       group % header_.groups[axis] * header_.local_size[axis] +
                       local % header_.local_size[axis];
            group /= header_.groups[axis];
            local /= header_.local_size[axis];
        }
        return id;
    }

    std::uint64_t group_size = 0;
    std::vector<Records> of_item;
    bool is_complete = false;

private:
    std::uint64_t all_groups() const {
        return std::uint64_t{header_.groups[0]} * header_.groups[1] * header_.groups[2];
    }

    const Launch& launch_;
    twin::TraceHeader header_{};
};

}  // namespace cleat::kernels
