#pragma once

#include "check/model/command.hpp"
#include "check/twins/rehearsal.hpp"
#include "check/twins/twins.hpp"

namespace cleat::intercept {

/// None for a range that the driver has to refuse, or that runs nothing.
std::optional<kernels::Geometry> geometry_of(cl_uint dimensions, const std::size_t* offset,
                                             const std::size_t* global, const std::size_t* local);

/// Decides how one launch is checked: by a proof, by its twin, or not at all.
class CheckedLaunch {
public:
    /// Comes before the tracker's preparation, which gains from knowing what the kernel writes.
    CheckedLaunch(Session& session, const model::Caller& caller, const model::Request& request,
                  const kernels::Geometry& range);
    ~CheckedLaunch();
    CheckedLaunch(const CheckedLaunch&) = delete;
    CheckedLaunch& operator=(const CheckedLaunch&) = delete;

    void choose(const model::Command& command);
    /// Without the lock. `enqueue` takes the twin's kernel, or null for the program's own. The result is
    /// always that of a launch which the program could have made.
    cl_int launch(const std::function<cl_int(cl_kernel)>& enqueue);
    /// The tracker has taken the command.
    void committed(const model::Command& command);

private:
    TraceSize trace_size();

    Session& session_;
    const model::SiteId site_;
    const kernels::Geometry range_;
    model::Ref<model::Kernel> kernel_;
    std::shared_ptr<Twin> twin_;
    std::optional<kernels::Launch> launch_;
    std::vector<bool> open_sites_;
    bool is_proved_ = false;
    GivenSettings given_;
    std::optional<Rehearsal> rehearsal_;
    std::optional<TwinReports::Handle> report_;
    HiddenArguments hidden_;
    /// Why the twin did not run.
    std::string failure_;
};

}  // namespace cleat::intercept
