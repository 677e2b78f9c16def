#pragma once

#include "check/model/model.hpp"
#include "platform/spin_lock.hpp"
#include "protocol/journal.hpp"

namespace cleat::intercept {

/// Marks in the journal the kernels that were launched since their queue was last idle, so that a report can
/// name them after a crash.
class RunningKernels {
public:
    /// Before the launch, which may crash at once. A launch loop calls it without the process's lock.
    void launching(protocol::KernelTally& tally, model::Handle queue) {
        if (tally.running_on.load(std::memory_order_relaxed) != model::address_of(queue)) add(tally, queue);
    }
    void forget_ended(const model::Model& known);
    /// For the result of a wait.
    void note_failure(std::int32_t code);

private:
    void add(protocol::KernelTally& tally, model::Handle queue);

    platform::SpinLock lock_;
    std::vector<std::pair<protocol::KernelTally*, model::Handle>> launched_;
};

}  // namespace cleat::intercept
