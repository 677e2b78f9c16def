#pragma once

#include <cstring>
#include <functional>

#include "check/kernels/launch.hpp"
#include "check/model/objects/objects.hpp"
#include "check/process/opencl.hpp"
#include "check/twins/running_kernels.hpp"
#include "platform/spin_lock.hpp"
#include "protocol/journal.hpp"

namespace cleat::intercept {

class Twin;

/// An argument as the program gave it.
struct GivenArgument {
    using PointerSetter = decltype(clSetKernelArgSVMPointer)*;

    bool is_set = false;
    std::size_t size = 0;
    /// Empty for local memory and a null buffer.
    model::SmallVector<char, 16> bytes;
    /// For an SVM or USM pointer, the function that set it.
    PointerSetter setter = nullptr;

    bool operator==(const GivenArgument&) const = default;
};

/// For each of a kernel's arguments, its object or null.
using ArgumentObjects = std::span<const model::Resource* const>;

struct GivenSettings {
    std::vector<GivenArgument> arguments;
    std::vector<std::pair<cl_kernel_exec_info, std::vector<char>>> exec_infos;
};

/// In a kernel's notes: what its twin would have to be given, and whether the next launch needs the twin.
/// A launch loop uses it without the process's lock.
class KernelWatch {
public:
    void start(protocol::KernelTally* its_tally, RunningKernels& running, std::size_t parameters) {
        tally = its_tally;
        running_ = &running;
        given_.arguments.resize(parameters);
    }
    void copy(KernelWatch& original) {
        tally = original.tally;
        running_ = original.running_;
        given_ = original.given();
    }

    /// The driver has accepted these.
    void set(cl_uint index, std::size_t size, const void* value,
             GivenArgument::PointerSetter setter = nullptr);
    void set_exec_info(cl_kernel_exec_info name, std::size_t size, const void* value);
    GivenSettings given();

    /// None if the twin cannot take the kernel's place, since an argument is unset or gone.
    std::optional<kernels::Launch> describe(ArgumentObjects objects, const twin::Plan& plan,
                                            const kernels::Geometry& range);
    /// Later launches on this queue may ask `may_run_unchanged`.
    void follow(model::Handle queue, const std::shared_ptr<Twin>& twin);
    /// Whether a launch like this one has been proved to be in bounds and this one is not due for a trace, or
    /// it cannot be checked anyway. If so, it has to be counted as `checked` says.
    bool may_run_unchanged(const model::Kernel& kernel, ArgumentObjects objects, model::Handle queue,
                           model::SiteId site, const kernels::Geometry& range, bool& checked);

    void launching(model::Handle queue) {
        if (tally) running_->launching(*tally, queue);
    }

    protocol::KernelTally* tally = nullptr;

private:
    bool describe(ArgumentObjects objects, const twin::Plan& plan, const kernels::Geometry& range,
                  kernels::Launch& launch) const;

    RunningKernels* running_ = nullptr;
    platform::SpinLock lock_;
    GivenSettings given_;
    std::shared_ptr<Twin> twin_;
    /// Some that are on the twin's device, the latest first.
    std::array<model::Handle, 4> queues_{};
    /// The latest launch that was found among the proved ones, while no argument has changed since.
    kernels::Launch latest_;
    std::optional<std::uint64_t> latest_objects_;
};

}  // namespace cleat::intercept
