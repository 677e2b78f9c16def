#include "check/twins/running_kernels.hpp"

#include "check/process/opencl.hpp"

namespace cleat::intercept {

void RunningKernels::add(protocol::KernelTally& tally, model::Handle queue) {
    const platform::SpinLock::Hold hold{lock_};
    tally.running_on = model::address_of(queue);
    if (std::ranges::count(launched_, std::pair{&tally, queue}) == 0) launched_.emplace_back(&tally, queue);
}

void RunningKernels::forget_ended(const model::Model& known) {
    const platform::SpinLock::Hold hold{lock_};
    std::erase_if(launched_, [&](const auto& entry) {
        const auto* queue = known.objects.find_as<model::Queue>(entry.second);
        if (queue && !queue->order.idle()) return false;
        entry.first->running_on = 0;
        return true;
    });
    for (const auto& [tally, queue] : launched_) tally->running_on = model::address_of(queue);
}

void RunningKernels::note_failure(std::int32_t code) {
    // How drivers tell of a kernel that has trapped, or that a watchdog has ended.
    constexpr std::int32_t nvidias_illegal_address = -9999;
    if (code != CL_OUT_OF_RESOURCES && code != CL_INVALID_COMMAND_QUEUE && code != CL_DEVICE_NOT_AVAILABLE &&
        code != nvidias_illegal_address)
        return;
    const platform::SpinLock::Hold hold{lock_};
    for (const auto& [tally, queue] : launched_) tally->ran_at_failure = 1;
}

}  // namespace cleat::intercept
