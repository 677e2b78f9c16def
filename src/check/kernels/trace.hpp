// What the traced work-items of one launch did, and the faults in that. The verdicts do not depend on the
// order in which the device ran them.
#pragma once

#include <span>

#include "check/kernels/launch.hpp"

namespace cleat::kernels {

using WorkItem = std::array<std::uint64_t, 3>;

struct TracedFault {
    enum class Kind { race_in_group, race_across_groups, divergence, unequal_copy, uninitialized };
    struct Party {
        std::uint32_t site = 0;
        WorkItem item{};
    };

    Kind kind{};
    Party first;
    /// The other access of a race, or what another work-item did in place of a barrier.
    std::optional<Party> second;
    std::uint32_t object = twin::unknown_object;
    std::int64_t offset = 0;
};

struct Verdict {
    std::vector<TracedFault> faults;
    /// The trace had all that the launch did, and all of it was replayed.
    bool is_whole = true;
    std::uint64_t longest_slice = 0;
};

/// Gives each fault once. It also fills in the arguments' `writes`, if the trace has all that the launch did.
Verdict judge_trace(const twin::Plan& plan, const Launch& launch, std::span<const twin::TraceRecord> trace);

}  // namespace cleat::kernels
