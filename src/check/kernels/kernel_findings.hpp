#pragma once

#include <map>

#include "check/findings/findings.hpp"
#include "check/kernels/trace.hpp"

namespace cleat::kernels {

/// Turns what is known of a launch into findings, each with the kernel's line, the launch and the buffer.
class KernelFindings {
public:
    /// With `mends`, the twins skip every access out of bounds.
    KernelFindings(rules::Findings& findings, bool mends) : findings_{findings}, mends_{mends} {}

    /// argument-mismatch, range-mismatch and unsafe-math, which show before the launch.
    void judge(const twin::Plan& plan, const Launch& launch);
    void report(const twin::Plan& plan, const Launch& launch, const twin::ReportSlot& slot);
    void report(const twin::Plan& plan, const Launch& launch, const TracedFault& fault);

private:
    void judge_range(const twin::Plan& plan, const Launch& launch);
    rules::Part in_kernel(const twin::Place& place, std::string label = {});
    rules::Part at_site(const twin::Plan& plan, const Launch& launch, const TracedFault::Party& party);
    /// Adds the launch, the object's name, and where its buffer was made.
    void complete(rules::Draft draft, const twin::Plan& plan, const Launch& launch, std::uint32_t object,
                  std::uint64_t count = 1);

    rules::Findings& findings_;
    bool mends_;
    std::map<std::string, model::SiteId> sites_;
};

}  // namespace cleat::kernels
