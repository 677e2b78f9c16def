#pragma once

#include "check/model/command.hpp"
#include "check/twins/twin.hpp"

namespace cleat::intercept {

/// A traced launch on copies of the buffers that the kernel may write, just before the program's own kernel
/// in its queue. It is for a twin that might round otherwise, and needs a launch that is proved to be in
/// bounds.
class Rehearsal {
public:
    /// None if the launch has effects that copies cannot take, or its queue would not keep the order.
    static std::optional<Rehearsal> of(const twin::Plan& plan, const kernels::Launch& launch,
                                       const GivenSettings& given, const model::Command& command);

    /// Without the process's lock, and as cleat's own call. Returns why it did not run, or nothing.
    std::string run(Twin& twin, const std::vector<bool>& sites, GivenSettings given,
                    const kernels::Launch& launch, const HiddenArguments& hidden) const;

private:
    cl_int enqueue(cl_kernel twin, const kernels::Geometry& range) const;

    cl_command_queue queue_ = nullptr;
    std::vector<cl_event> wait_list_;
    /// The buffers to copy, with their sizes.
    std::map<cl_mem, std::size_t> written_;
};

}  // namespace cleat::intercept
