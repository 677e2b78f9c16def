#pragma once

#include <atomic>
#include <set>

#include "check/kernels/launch.hpp"

namespace cleat::intercept {

/// What is known of a kernel's source on one device: its plan, which launches have been proved, and which are
/// to be traced. Programs that are built again and again from one source share it. Except where noted, it is
/// used without the process's lock.
class KernelKnowledge {
public:
    explicit KernelKnowledge(twin::Plan its_plan);

    void note_proved(const kernels::Launch& launch);
    /// Whether a recent launch from the same line was proved, and differs in nothing that a proof looks at.
    bool has_proved(const kernels::Launch& launch) const;

    /// Counts a launch, unless it is due for a trace.
    bool passes_untraced();
    /// Counts a launch, and says whether to trace it: the first two, the first from a new line unless it
    /// repeats the last one traced, and then ever fewer. Needs the process's lock.
    bool is_due_for_trace(const kernels::Launch& launch);

    const twin::Plan plan;
    /// The longest trace of a work-item so far. It needs the process's lock.
    std::uint64_t longest_trace = 0;

private:
    std::uint64_t proof_key(const kernels::Launch& launch) const;

    /// For each parameter: whether some access's offset depends on its value.
    std::vector<char> matters_to_proof_;
    std::array<std::atomic<std::uint64_t>, 64> proved_keys_{};
    std::atomic<std::uint64_t> launches_ = 0;
    std::atomic<std::uint64_t> next_trace_ = 0;
    std::set<model::SiteId> traced_sites_;
    kernels::Launch last_traced_;
};

}  // namespace cleat::intercept
