#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// host-out-of-bounds. It reports before the driver gets the call, which may crash on it.
class HostBounds : public Rule {
public:
    using Rule::Rule;

    void on(const Enqueuing& e) {
        const Command& command = e.command;
        // The driver refuses that one, and touches nothing.
        if (command.request.kind != Request::Kind::transfer ||
            std::ranges::any_of(command.accesses, leaves_its_object))
            return;
        for (const Access& access : command.accesses) {
            const Range bytes = access.region.extent();
            if (!access.object) {
                // It may be device memory from an allocator that cleat doesn't know.
                check(e.caller, bytes, !command.request.may_name_allocations);
            } else if (access.object->type == Type::allocation && bytes.end > access.object->size) {
                Draft draft =
                    overrun(e.caller, bytes, access.object->size, "the " + std::string{access.object->noun});
                draft.parts.push_back(Findings::creation(*access.object));
                findings_.report(draft);
                e.caller.plan.explained = true;
            }
        }
    }
    /// A launch is given no host memory.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

    void on(const HostMemoryGiven& e) { check(e.caller, e.memory, true); }

private:
    /// What one site has had checked of the memory that is not the heap's, which costs more.
    struct Checked {
        Range latest;
        std::uint64_t farthest_end = 0;
        std::uint32_t times = 0;
    };
    static constexpr std::uint32_t times_always_checked = 16;
    static constexpr std::uint32_t most_times_checked = 1024;

    static std::int64_t number(std::uint64_t value) { return static_cast<std::int64_t>(value); }

    static bool leaves_its_object(const Access& access) {
        return access.object && access.object->type == Type::memory &&
               access.region.extent().end > access.object->extent().end;
    }

    static Draft overrun(const Caller& caller, Range bytes, std::uint64_t end, std::string block) {
        return {Fault::host_block_overrun,
                {{Role::called, caller.site}},
                std::move(block),
                {number(bytes.size()), number(end - bytes.begin)}};
    }

    bool is_due(SiteId site, Range bytes) {
        Checked& checked = checked_[site];
        if (std::exchange(checked.latest, bytes) == bytes || checked.times == most_times_checked ||
            (checked.times >= times_always_checked && bytes.end <= checked.farthest_end))
            return false;
        ++checked.times;
        checked.farthest_end = std::max(checked.farthest_end, bytes.end);
        return true;
    }

    void check(const Caller& caller, Range bytes, bool must_be_mapped) {
        if (bytes.empty() || bytes.begin == 0) return;
        if (const Range block = host_.heap_block_at(bytes.begin); !block.empty()) {
            if (bytes.end > block.end)
                findings_.report(overrun(caller, bytes, block.end, "the block from malloc or new"));
            return;
        }
        if (!is_due(caller.site, bytes)) return;
        const FrameMark frame = host_.frame_holding(bytes.begin);
        const SiteId place = host_.site_at(frame.slot != 0 ? frame.code : bytes.begin);
        if (place != 0) {
            Draft draft{
                frame.slot != 0 ? Fault::local_variable_to_check : Fault::static_variable_to_check,
                {{Role::called, caller.site}, {Role::created, place}},
                // Only to keep it apart from this site's others.
                std::to_string(checked_[caller.site].times),
                {number(bytes.size()), number(bytes.begin - frame.top), number(bytes.begin - frame.bottom)}};
            draft.tentative = true;
            findings_.report(draft);
        } else if (must_be_mapped && !model_.has_blind_spot && !host_.is_mapped(bytes)) {
            findings_.report(
                {Fault::host_memory_unmapped, {{Role::called, caller.site}}, {}, {number(bytes.size())}});
        }
    }

    tsl::robin_map<SiteId, Checked, Scatter> checked_;
};

}  // namespace cleat::rules
