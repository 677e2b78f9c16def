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
        const Records all = trace.subspan(header_records);
        bonus_ = all.size() / twin::bonus_share;
        if (header_.slice == 0 || items > (all.size() - bonus_) / header_.slice) return;
        is_complete = header_.traced_groups == all_groups();
        for (std::uint64_t item = 0; item < items; ++item) {
            const Records slice = all.subspan(item == 0 ? 0 : bonus_ + item * header_.slice, room_of(item));
            const auto end = std::ranges::find_if(
                slice, [&](const TraceRecord& one) { return one.site == 0 || one.site > plan.sites.size(); });
            of_item.emplace_back(slice.begin(), end);
            is_complete = is_complete && !is_cut(item);
        }
    }

    bool is_cut(std::size_t item) const { return of_item[item].size() == room_of(item); }

    WorkItem global_id(std::size_t item) const {
        std::uint64_t group = group_at(item / group_size);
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
    std::uint64_t room_of(std::size_t item) const { return header_.slice + (item == 0 ? bonus_ : 0); }

    /// As __cleat_start_trace chooses them.
    std::uint64_t group_at(std::uint64_t place) const {
        const std::uint64_t first_groups = header_.traced_groups / 2;
        if (place < first_groups) return place;
        const std::uint64_t late = all_groups() - (header_.traced_groups - place);
        const std::uint64_t edge = launch_.edge / header_.local_size[0];
        return place == first_groups && header_.traced_groups > 2 && edge >= place ? std::min(edge, late)
                                                                                   : late;
    }

    std::uint64_t all_groups() const {
        return std::uint64_t{header_.groups[0]} * header_.groups[1] * header_.groups[2];
    }

    const Launch& launch_;
    twin::TraceHeader header_{};
    std::uint64_t bonus_ = 0;
};

}  // namespace cleat::kernels
