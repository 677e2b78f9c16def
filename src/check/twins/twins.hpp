#pragma once

#include "check/twins/running_kernels.hpp"
#include "check/twins/twin_reports.hpp"

namespace cleat::intercept {

/// Tells the model which of a kernel's arguments its source writes.
void teach_accesses(const twin::Plan& plan, model::Kernel& kernel);

/// The process's twins, by kernel and device. All of it needs the process's lock, and may let go of it
/// meanwhile.
class Twins {
public:
    static Twins& of(Session& session) { return session.process().notes.of<Twins>(); }

    /// For a new kernel.
    void watch(Session& session, const model::Kernel& kernel);
    /// For a new kernel that will get no twin. A profile cannot wait for its first launch, which may be
    /// timed.
    void learn_accesses(Session& session, model::Kernel& kernel);
    /// Has the kernel rewritten, the first time. Its plan may be a refusal.
    std::shared_ptr<Twin> twin_for(Session& session, const model::Kernel& kernel, const model::Queue& queue);

    /// After the program has waited for something.
    static void after_wait(Session& session);
    /// After it has released a kernel, a program, a queue or a context. A twin must not keep a context alive.
    static void after_release(Session& session);

    kernels::KernelFindings& findings(Session& session);
    TwinReports reports;
    RunningKernels running;
    /// Some command may have written any buffer unseen.
    bool has_lost_sight = false;

private:
    struct Entry {
        model::Ref<model::Program> program;
        std::shared_ptr<Twin> twin;
    };
    /// The program's serial number and build, the kernel's name, and the device.
    using Key = std::tuple<std::uint64_t, std::uint64_t, model::NameId, cl_device_id>;

    std::shared_ptr<KernelKnowledge> knowledge_of(Session& session, const model::Program& program,
                                                  const std::string& name, cl_context context,
                                                  cl_device_id device);

    std::map<Key, Entry> entries_;
    /// By a hash of the request and the device.
    std::map<std::uint64_t, std::shared_ptr<KernelKnowledge>> knowledge_;
    std::size_t known_bytes_ = 0;
    std::map<model::NameId, protocol::KernelTally*> tallies_;
    protocol::KernelTally spare_tally_{};
    std::optional<kernels::KernelFindings> findings_;
};

}  // namespace cleat::intercept
