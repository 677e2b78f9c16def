// How `cleat snapshot` gets a report from the `cleat check` that runs a program.
//
// The check listens for datagrams under an abstract name that follows from its process id. The kernel tells
// each side who the other is. The report travels as a file in memory, so a slow reader holds nobody up.
#pragma once

#include <functional>

#include "cli/io/descriptor.hpp"
#include "report/data/report.hpp"

namespace cleat::cli {

/// SIGIO says that a request has come.
class SnapshotService {
public:
    SnapshotService();

    /// Does not wait. `take` is told whether recordings are wanted.
    void answer(const std::function<report::Report(bool)>& take) const;

private:
    Descriptor socket_;
};

/// `pid` is a check's, or that of any process under it. Throws a Failure that names the cause.
report::Report ask_for_snapshot(pid_t pid, bool with_recordings);

}  // namespace cleat::cli
