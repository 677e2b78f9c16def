#pragma once

#include <list>

#include "check/kernels/kernel_findings.hpp"
#include "check/process/session.hpp"
#include "check/twins/trace_size.hpp"
#include "check/twins/twin.hpp"

namespace cleat::intercept {

/// The buffers that some launches of a twin on one queue report to.
struct TwinReport {
    std::shared_ptr<Twin> twin;
    model::Handle queue = nullptr;
    /// `launch` is the latest one's place in `launches`.
    HiddenArguments buffers;
    std::vector<kernels::Launch> launches;
    /// The latest of each chain.
    std::vector<model::Position> commands;
    /// Threads that are launching with it.
    std::uint32_t users = 0;
    protocol::KernelTally* tally = nullptr;
};

/// Reads twins' reports and traces, once the program itself has seen their launches end. It reads on queues
/// of its own, so it flushes nothing of the program's, and waits for nothing.
class TwinReports {
public:
    using Handle = std::list<TwinReport>::iterator;

    /// A report for a launch, with a trace or with none. Lets go of the lock
    /// meanwhile.
    std::optional<Handle> open(Session& session, const std::shared_ptr<Twin>& twin, model::Handle queue,
                               const kernels::Launch& launch, TraceSize trace);
    /// `command` is null if the launch did not happen.
    static void close(Handle report, const model::Position* command);

    /// Without `all`, it leaves some for later where reading each at once would slow a loop down.
    void collect(Session& session, kernels::KernelFindings& findings, bool all);
    bool has_any_of(const Twin& twin) const;
    bool has_room_for_trace() const;
    /// Releases the queue for a context that has no twins left.
    void forget(Session& session, cl_context context);

private:
    void read(Session& session, const TwinReport& report, kernels::KernelFindings& findings);

    std::list<TwinReport> pending_;
    std::uint64_t pending_records_ = 0;
    std::uint64_t reads_ = 0;
    model::Time next_read_ = 0;
    std::mutex queues_mutex_;
    std::map<std::pair<cl_context, cl_device_id>, cl_command_queue> queues_;
};

}  // namespace cleat::intercept
